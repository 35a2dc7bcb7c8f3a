"""The original evaluator's procedure, scripted over the same DSH, profile and messages as ours.

One question at a time, with a boot before it and one at its barrier; a smoke turn for each condition and track; boots
and turns noticed by polling at its intervals. DSH starts as it is shipped, and what it unpacks is kept between boots,
as the original keeps one home. Its installs and its web app, which boots more slowly, are left out, in its favour.
"""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from benchmarks import bare, stand_in
from benchmarks.bench import tell
from benchmarks.workload import Key, Leg, Script, key_of
from dsheval.records.manifest import PlannedTrial
from dsheval.scratch import scratch_folder
from dsheval_sandbox import remove_tree

POLL_SECONDS = {"boot": 0.3, "turn": 0.5}
SHUTDOWN_DELAY = 0.025
SMOKE = "Reply with one character."


async def _polled(event: Awaitable[Any], kind: str) -> Any:
    happening = asyncio.ensure_future(event)
    while not happening.done():
        await asyncio.sleep(POLL_SECONDS[kind])
    return happening.result()


class Original:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._seconds: dict[str, float] = defaultdict(float)
        self._answers: dict[Key, str] = {}

    def play(self, trials: Sequence[PlannedTrial]) -> tuple[Leg, float]:
        """Returns what was played, less the smoke turns' calls, and the time that all trials would take."""
        tell("  the original's procedure")
        arms = [list(arm) for _, arm in groupby(sorted(trials, key=key_of), lambda trial: key_of(trial)[:2])]
        began = time.monotonic()
        for arm in arms:
            with scratch_folder() as folder:
                asyncio.run(self._arm(arm, folder))
        leg = Leg(time.monotonic() - began, stand_in.calls() - len(arms), self._answers)
        played, whole = self._count(trials), self._count(self._script.trials)
        self._seconds["question"] = leg.seconds - self._seconds["seed"] - self._seconds["smoke"]
        return leg, self._seconds["smoke"] + sum(self._seconds[kind] * whole[kind] / played[kind] for kind in whole)

    def _count(self, trials: Sequence[PlannedTrial]) -> Counter[str]:
        return Counter(seed=sum(len(self._script.texts(trial.segments[0])) for trial in trials), question=len(trials))

    async def _arm(self, trials: Sequence[PlannedTrial], folder: Path) -> None:
        script, state = self._script, folder / "state"
        place = *script.host(trials[0].condition, kit=False), state, folder / "own", _polled
        for trial in trials:
            seed, probe = trial.segments
            async with bare.boot(*place) as dsh:
                if trial is trials[0]:
                    with self._timing("smoke"):
                        await dsh.open("smoke")
                        await dsh.turn("smoke", SMOKE)
                await dsh.open(script.session(seed))
                with self._timing("seed"):
                    for text in script.texts(seed):
                        await dsh.turn(script.session(seed), text)
                await asyncio.sleep(SHUTDOWN_DELAY)
            async with bare.boot(*place) as dsh:
                await dsh.open(script.session(probe))
                self._answers[key_of(trial)] = await dsh.turn(script.session(probe), *script.texts(probe))
            remove_tree(state)

    @contextmanager
    def _timing(self, kind: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._seconds[kind] += time.monotonic() - began
