"""locomo-20 with C0 and dsh-mnemon on both tracks: played by `dsheval apply`, or by a minimal script."""

import asyncio
import resource
import time
from collections.abc import Collection, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks import bare, stand_in
from benchmarks.bench import Bench, same, tell
from dsheval.host.kit import kit_for
from dsheval.host.preset import session_id
from dsheval.host.profile import Profile, Runtime
from dsheval.plan.inputs import needs_of
from dsheval.plan.work import Admit, Play
from dsheval.records.manifest import PlannedTrial
from dsheval.run.apply import Applying, Options
from dsheval.run.job import cores, default_jobs
from dsheval.scratch import scratch_folder
from dsheval.sources.wants import plugin_of
from dsheval.spec.load import load
from dsheval_sandbox import remove_tree

SPEC = "dsheval.yaml"
Key = tuple[str, str, str]  # condition, track and task


@dataclass(frozen=True)
class Leg:
    seconds: float
    calls: int
    answers: dict[Key, str]
    cpu: float = 0
    rows: Sequence[dict[str, Any]] = ()

    def agrees_with(self, ours: "Leg", name: str) -> None:
        """Equal answers get equal verdicts. The leg may have played only some of our trials."""
        same(f"answers of {name}", self.answers, {key: ours.answers[key] for key in self.answers})
        same(f"model calls of {name}", self.calls, spent(ours.rows, self.answers, "model_calls"))


def key_of(trial: Any) -> Key:
    fields = trial if isinstance(trial, dict) else vars(trial)
    return fields["condition"], fields["track"], fields["task"]


def spent(rows: Sequence[dict[str, Any]], keys: Collection[Key], what: str) -> float:
    """Over the turns of these trials, with a shared beginning counted once."""
    chosen = [row for row in rows if key_of(row) in keys]
    seeding = {segment: cost for row in chosen for segment, cost in row["seeding"].items()}
    return sum(cost[what] for cost in (*seeding.values(), *(row["asking"] for row in chosen)))


def prepare(bench: Bench, *backends: str) -> None:
    chosen = {"tasks": ["L02"]} if bench.quick else {}
    spec = stand_in.run_spec(benchmark="locomo-20", plugins=[stand_in.PLUGIN], tracks=["passive", "guided"], **chosen)
    bench.write(SPEC, spec)
    for backend in backends:
        bench.apply(SPEC, "prepared", "--admit-only", "--sandbox", backend)


def apply(bench: Bench, records: str, *options: object, backend: str = "bwrap") -> Leg:
    tell(f"  dsheval apply, {records}")
    timed = bench.apply(SPEC, records, "--sandbox", backend, *options)
    rows = bench.rows(SPEC, records)
    leg = Leg(timed.seconds, stand_in.calls(), {key_of(row): row["answer"] for row in rows}, timed.cpu, rows)
    leg.agrees_with(leg, "the records")
    same("trials in which DSH failed", [key_of(row) for row in rows if row["cause"] == "host-failure"], [])
    return leg


class Script:
    """The boots and turns of dsheval's own plan. All that can be made ready beforehand is, and is not timed."""

    def __init__(self, bench: Bench) -> None:
        self._applying = Applying(load(bench.folder / SPEC).setup(), Options(bench.folder / "none", "bwrap"))
        plan = self._applying.draft.plan
        self.jobs = default_jobs(self._applying.setup)
        self.trials = plan.manifest.trials
        self.plays = {key: step.work for key, step in plan.graph.steps.items() if isinstance(step.work, Play)}
        stages = {play.stage.condition.name: play.stage for play in self.plays.values()}
        self._hosts = {name: self._host(stage) for name, stage in stages.items()}

    def host(self, condition: str, *, kit: bool) -> tuple[Runtime, Profile]:
        runtime, profile = self._hosts[condition]
        return (runtime if kit else replace(runtime, kit=None)), profile

    def texts(self, segment: str) -> list[str]:
        return [move.text for move in self.plays[segment].part.moves if move.kind in ("say", "ask")]

    def session(self, segment: str) -> str:
        return session_id(self.plays[segment].part.session)

    def play(self, trials: Sequence[PlannedTrial], *, kit: bool, jobs: int) -> Leg:
        """As in dsheval, `jobs` processes live at once, and one for each core may be booting."""
        tell(f"  minimal script, {'with' if kit else 'without'} the kit")
        living, booting = asyncio.Semaphore(jobs), asyncio.Semaphore(cores())
        answers: dict[Key, str] = {}

        async def one(trial: PlannedTrial, folder: Path) -> None:
            place = *self.host(trial.condition, kit=kit), folder / "state", folder / "own"
            async with living:
                for segment in trial.segments:
                    async with AsyncExitStack() as stack:
                        async with booting:
                            dsh = await stack.enter_async_context(bare.boot(*place))
                        await dsh.open(self.session(segment))
                        for text in self.texts(segment):
                            answers[key_of(trial)] = await dsh.turn(self.session(segment), text)
                await asyncio.to_thread(remove_tree, folder)

        async def every(folder: Path) -> None:
            await asyncio.gather(*(one(trial, folder / trial.score) for trial in trials))

        with scratch_folder() as folder:
            began, used = time.monotonic(), _children_cpu()
            asyncio.run(every(folder))
            return Leg(time.monotonic() - began, stand_in.calls(), answers, _children_cpu() - used)

    def _host(self, stage: Admit) -> tuple[Runtime, Profile]:
        setup, cache, entries = self._applying.setup, self._applying.cache, self._applying.draft.pins.entries
        root, dsh, *modules = (cache.get(want, entries[want]) for want in needs_of(setup, stage.condition))
        runtime = Runtime(root, dsh, setup.host.version, *modules)
        profile = Profile(stage.preset, api=setup.model.api, model=setup.model.model)
        kit, stock = kit_for(cache, bare.bubblewrap(), runtime, profile)
        bundles = entries[plugin_of(stage.condition.plugin)].bundles if stage.condition.plugin else ()
        return replace(runtime, kit=kit), replace(profile, bundles=bundles, hidden=stock.tools)


def _children_cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
