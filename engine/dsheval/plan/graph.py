"""Steps keyed by their inputs, and which of them are still to do."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, slots=True)
class Step:
    key: str
    kind: str
    work: object = None  # what to do, for whoever performs it
    needs: tuple[str, ...] = ()  # added before it
    lane: str = ""  # steps of one lane share a limit on how many run at once
    phase: int | None = None  # it starts only once every step of an earlier phase has ended, however it ended
    condition: str = ""
    transient: bool = False  # its effect is not in the records, so it is done whenever a step to do needs it


class Graph:
    """Steps are started in the order in which they were added, as far as their needs allow."""

    def __init__(self) -> None:
        self.steps: dict[str, Step] = {}

    def add(self, step: Step) -> str:
        """A step whose key is already there is that same step."""
        return self.steps.setdefault(step.key, step).key

    def pending(self, done: Container[str]) -> list[Step]:
        needed: set[str] = set()
        pending = []
        for step in reversed(self.steps.values()):
            if step.key in needed if step.transient else step.key not in done:
                pending.append(step)
                needed.update(step.needs)
        return pending[::-1]


def ordering(steps: Sequence[Step]) -> "networkx.DiGraph":
    """An edge runs from each step to those that wait for it. The fence before a phase is that phase's number."""
    import networkx

    order = networkx.DiGraph()
    order.add_nodes_from(step.key for step in steps)
    order.add_edges_from((need, step.key) for step in steps for need in step.needs if need in order)
    phases = sorted({step.phase for step in steps if step.phase is not None})
    following = dict(pairwise(phases))
    for step in steps:
        if step.phase in following:
            order.add_edge(step.key, following[step.phase])
        if step.phase in phases[1:]:
            order.add_edge(step.phase, step.key)
    return order
