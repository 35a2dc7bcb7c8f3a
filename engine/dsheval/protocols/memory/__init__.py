"""The memory protocol: facts are said, a barrier is crossed, and questions are asked."""

from functools import partial

from dsheval.gateway.conversation import Brain
from dsheval.host.preset import Move, Preset
from dsheval.protocols import asking
from dsheval.protocols.base import Case, Protocol, Stage
from dsheval.protocols.memory.script import PERSONA, moves, moves_in_context
from dsheval.records.score import Score
from dsheval.spec.plugin import Reference
from dsheval.spec.run import Control
from dsheval.spec.setup import Condition, Setup
from dsheval.spec.task import Task


class Memory(Protocol):
    def script(self, setup: Setup, task: Task, track: str, control: Control | None) -> tuple[Move, ...]:
        return tuple(moves_in_context(task) if control == "in-context" else moves(task, track))

    def preset(self, setup: Setup, condition: Condition, track: str) -> Preset:
        return Preset(persona=PERSONA)

    def stages(self, setup: Setup, task: Task) -> tuple[Stage, ...]:
        return asking.stages(setup, task)

    def reference(self, condition: Condition) -> Brain:
        from dsheval.protocols.memory.reference import respond

        return partial(respond, (condition.plugin and condition.plugin.reference) or Reference())

    def score(self, case: Case) -> Score:
        return asking.score(case)
