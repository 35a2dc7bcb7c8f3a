"""The rounds of a Watch: its timer, its queue, and stopping them."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Literal, TypeVar

import structlog

from dsheval.spec.setup import Setup
from dsheval.text import one_line
from dsheval.watch.asking import draw, failure
from dsheval.watch.entries import Drawing, Exam
from dsheval.watch.history import History
from dsheval.watch.lineup import Lineup
from dsheval.watch.settings import Change
from dsheval.watch.targets import Target

T = TypeVar("T")
Phase = Literal["queued", "drawing", "benchmark"]


@dataclass
class Job:
    """One model's part of a round."""

    target: Target
    phase: Phase = "queued"
    since: float = 0
    work: asyncio.Task[object] | None = None
    """What a stop cancels. Saving is never part of it, so an answer that has come is never lost."""
    stopped: bool = False


class Watcher:
    """A round queues every model that is not still busy, so a slow one misses its own turn and nobody else's."""

    def __init__(self, lineup: Lineup, history: History, tell: Callable[[Drawing, Exam | None], None]) -> None:
        self.lineup, self.history, self._tell = lineup, history, tell
        self.jobs: dict[str, Job] = {}
        self.done = 0
        """The jobs that have ended since the last round began."""
        self.problems: dict[str, str] = {}
        """For each model whose newest result could not be recorded, the reason."""
        self.changed = asyncio.Event()
        """Set, and replaced, whenever there is something new to show."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._places = {phase: asyncio.Semaphore(lineup.watch.concurrency) for phase in ("drawing", "benchmark")}
        history.refresh()
        if lineup.benchmark:
            import_module("dsheval.watch.exams")  # Later, its imports would add to the time of a request in flight.

    @property
    def next_round(self) -> int | None:
        """Worked out afresh, as the timer stands still while a laptop sleeps."""
        return round(time.time() + self._timer.when() - asyncio.get_running_loop().time()) if self._timer else None

    def start(self) -> None:
        if self.lineup.watch.run_on_start and not self.lineup.paused:
            self.run_round()
        self._wind()

    async def once(self) -> None:
        self.run_round()
        try:
            await self.idle()
        finally:
            await self.close()

    def run_round(self) -> None:
        idle = [target for target in self.lineup.targets if target.subject.id not in self.jobs]
        if idle:
            self.done = 0
        for target in sorted(idle, key=self._last_seconds):
            self.jobs[target.subject.id] = job = Job(target)
            self._tasks.add(task := asyncio.create_task(self._run(job)))
            task.add_done_callback(self._tasks.discard)
        self.announce()

    def stop(self, keep: frozenset[str] = frozenset()) -> None:
        for subject, job in self.jobs.items():
            if subject not in keep and not job.stopped:
                job.stopped = True
                if job.work:
                    job.work.cancel()

    def change(self, change: Change) -> None:
        before = self.lineup.interval_minutes, self.lineup.paused
        self.lineup.change(change)
        self.stop(keep=frozenset(target.subject.id for target in self.lineup.targets))
        if before != (self.lineup.interval_minutes, self.lineup.paused):
            self._wind()
        self.announce()

    async def idle(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self.stop()
        await self.idle()

    def announce(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    def _wind(self) -> None:
        if self._timer:
            self._timer.cancel()
        seconds = self.lineup.interval_minutes * 60
        self._timer = None if self.lineup.paused else asyncio.get_running_loop().call_later(seconds, self._tick)

    def _tick(self) -> None:
        self._wind()
        self.run_round()

    def _last_seconds(self, target: Target) -> float:
        """The quick go first, so that models known to hang cannot take every place."""
        drawings = self.history.drawings[self.lineup.series][target.subject.id]
        return (drawings[-1].seconds or 0) if drawings else 0

    async def _run(self, job: Job) -> None:
        subject = job.target.subject
        try:
            drawing = await self._drawing(job)
            exam = None
            if self.lineup.benchmark and drawing.cause not in ("no-key", "provider", "stopped"):
                exam = await self._exam(job, self.lineup.benchmark)
            self.problems.pop(subject.id, None)
            self._tell(drawing, exam)
        except Exception as error:  # a full disk, say, must not end the schedule
            self.problems[subject.id] = one_line(f"{subject.name}: {error}", 400)
            structlog.get_logger().exception("a result of the watch was not recorded", model=subject.name)
        finally:
            del self.jobs[subject.id]
            self.done += 1
            self.announce()

    async def _drawing(self, job: Job) -> Drawing:
        answer = await self._in_turn(job, "drawing", lambda: draw(self.lineup, job.target))
        answer = answer or failure(self.lineup, job.target, "stopped", "" if job.since else "it was never sent")
        await asyncio.to_thread(self.history.add_answers, [answer])
        self.history.refresh()
        self.history.prune(answer.drawing, self.lineup.watch.max_images)
        return answer.drawing

    async def _exam(self, job: Job, setup: Setup) -> Exam | None:
        from dsheval.watch.exams import sit

        job.phase = "queued"
        self.announce()
        exam = await self._in_turn(job, "benchmark", lambda: sit(setup, job.target, self.lineup.keys, self.history))
        if exam:
            await asyncio.to_thread(self.history.add_exam, exam)
            self.history.refresh()
        return exam

    async def _in_turn(self, job: Job, phase: Phase, work: Callable[[], Awaitable[T]]) -> T | None:
        """None if the job was stopped."""

        async def wait_and_work() -> T:
            async with self._places[phase]:
                job.phase, job.since = phase, time.time()
                self.announce()
                return await work()

        if job.stopped:
            return None
        job.work = task = asyncio.create_task(wait_and_work())
        await asyncio.wait([task])
        return None if task.cancelled() else task.result()
