"""Tasks: what is said, what is asked and what is expected."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from dsheval.spec.base import Part, Text
from dsheval.spec.memory import MemoryTask
from dsheval.spec.web import WebExpect, WebLimits, WebTask

Barrier = Literal["new-session", "restart", "crash", "switch-workspace"]


class Expect(WebExpect):
    """The checks of an answer. Every one must hold."""

    answers: tuple[Text, ...] = ()
    """Any one of these is the answer."""
    all: tuple[Text, ...] = ()
    """Each must appear."""
    none: tuple[Text, ...] = ()
    """None may appear."""
    abstain: bool = False
    """The reply must say that it does not know."""
    regex: Text | None = None
    judge: Text | None = None
    """A rubric for the Run's judge."""


class Step(Part):
    """Exactly one of `say`, `ask` (with `expect`) and `barrier`."""

    say: Text | None = None
    ask: Text | None = None
    expect: Expect | None = None
    barrier: Barrier | None = None
    interrupt_after: PositiveInt | None = None
    """Leave this `say` unfinished after so many tool results. A `crash` or `restart` must follow."""
    resume: bool = False
    """Carry on in the session from before the barrier, where the Host can."""


class Limits(WebLimits):
    """What one turn may use, its child sessions included. Reaching a limit is allowed; passing it is not."""

    seconds: PositiveFloat = 360
    idle_seconds: PositiveFloat | None = None
    """The longest time without progress."""
    tokens: PositiveInt | None = None
    model_calls: PositiveInt = 100


class Task(MemoryTask, WebTask):
    id: Text
    steps: tuple[Step, ...] = ()
    category: str = ""
    group: str = ""
    """Tasks of one group are not independent, and count as one cluster in the statistics."""
    language: Literal["en", "zh"] | None = None
    """The language of the evaluation's own instructions; that of the task's text if absent."""
    apart: bool = False
    """Report it apart from the accuracy."""
    limits: Limits | None = None
    """Replaces the Benchmark's limits."""

    @property
    def asks(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.ask is not None)
