"""The chat protocol: a bare model call for each question, with no DSH."""

from dsheval.gateway.conversation import Brain
from dsheval.host.preset import Move
from dsheval.protocols import asking
from dsheval.protocols.base import Case, Protocol, Stage
from dsheval.protocols.memory import Memory
from dsheval.records.score import Score
from dsheval.scoring.answers import VERSION
from dsheval.spec.run import Control
from dsheval.spec.setup import Condition, Setup
from dsheval.spec.task import Task


class Chat(Protocol):
    scoring_version = VERSION
    reference_version = Memory.reference_version  # they share its way of quoting

    def script(self, setup: Setup, task: Task, track: str, control: Control | None) -> tuple[Move, ...]:
        """Each question is sent alone, after all that the task has said so far."""
        said: list[str] = []
        moves = []
        for step in task.steps:
            if step.ask:
                moves.append(Move("ask", "\n\n".join([*said, step.ask])))
            elif step.say:
                said.append(step.say)
        return tuple(moves)

    def stages(self, setup: Setup, task: Task) -> tuple[Stage, ...]:
        return asking.stages(setup, task)

    def reference(self, condition: Condition) -> Brain:
        from dsheval.protocols.memory.reference import answer_from_context

        return answer_from_context

    def score(self, case: Case) -> Score:
        return asking.score(case)
