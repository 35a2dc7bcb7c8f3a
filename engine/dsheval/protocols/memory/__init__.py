"""The memory protocol: facts are said, a barrier is crossed, and questions are asked."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from dsheval.errors import BadInput, Place, Problem
from dsheval.gateway.conversation import Brain
from dsheval.host.preset import Move, Preset
from dsheval.protocols import asking
from dsheval.protocols.base import Case, Protocol, Stage, TaskSet
from dsheval.protocols.memory.facts import filled
from dsheval.protocols.memory.script import PERSONA, moves, moves_in_context
from dsheval.records.manifest import Manifest
from dsheval.records.score import Row, Score
from dsheval.scoring import answers
from dsheval.spec.plugin import Reference
from dsheval.spec.run import Control
from dsheval.spec.setup import BASELINE, Condition, Setup
from dsheval.spec.task import Task

GUESSABLE_SHARE = 0.4
_SESSION_REFERENCE = """\
- insert:
    - id: session-reference
      name: '@deepseek-ai/dsh-session-reference'
"""


class Memory(Protocol):
    scoring_version = 100 * answers.VERSION + 1
    reference_version = 4

    def tasks(self, setup: Setup, data: Path | None) -> TaskSet:
        written = tuple(filled(task, setup.run.seed) for task in setup.benchmark.tasks)
        if setup.benchmark.locomo and data:
            from dsheval.protocols.memory.locomo import build

            built = build(setup, setup.benchmark.locomo, data)
            return TaskSet(written + built.tasks, built.left_out)
        if setup.run.conversations and not setup.benchmark.locomo:
            message = (
                f"`conversations` chooses from LoCoMo, and {setup.benchmark.name} is not built from it; use `tasks`"
            )
            raise BadInput(Problem(message, Place(setup.file)))
        return TaskSet(written)

    def script(self, setup: Setup, task: Task, track: str, control: Control | None) -> tuple[Move, ...]:
        return tuple(moves_in_context(task) if control == "in-context" else moves(task, track))

    def preset(self, setup: Setup, condition: Condition, track: str) -> Preset:
        return Preset(persona=PERSONA, rows=_SESSION_REFERENCE if track == "session-reference" else "")

    def stages(self, setup: Setup, task: Task) -> tuple[Stage, ...]:
        return asking.stages(setup, task)

    def settings(self, setup: Setup) -> dict[str, str | float | bool]:
        return {"baselineLimit": GUESSABLE_SHARE} if setup.benchmark.locomo else {}

    def doubts(self, manifest: Manifest, rows: Sequence[Row]) -> list[str]:
        # On the session-reference track C0 is DSH's own way of remembering, and is meant to recall.
        floor = [row for row in rows if row.condition == BASELINE and row.track != "session-reference"]
        doubts = []
        if leaks := sorted({row.task for row in floor if "recalled-without-memory" in row.flags}):
            doubts.append(
                f"C0 recalled a drawn fact in {', '.join(leaks[:5])}, so something other than a plugin carries it"
            )
        scored = [row for row in floor if not row.apart and row.verdict != "error"]
        passed, limit = sum(row.verdict == "pass" for row in scored), manifest.settings.get("baselineLimit")
        if isinstance(limit, float) and passed and passed / len(scored) >= limit:
            doubts.append(f"C0 passed {passed} of {len(scored)} answerable questions, so passing them needs no memory")
        return doubts

    def reference(self, condition: Condition) -> Brain:
        from dsheval.protocols.memory.reference import respond

        return partial(respond, (condition.plugin and condition.plugin.reference) or Reference())

    def score(self, case: Case) -> Score:
        from dsheval.protocols.memory.scoring import score

        return score(case)
