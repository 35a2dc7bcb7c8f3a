"""Tasks: what is said, what is asked and what is expected."""

from typing import Literal, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from dsheval.spec.base import Misfit, Part, Text
from dsheval.spec.memory import MemoryTask
from dsheval.spec.values import Regex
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
    regex: Regex | None = None
    """A Python regular expression that must be found in the reply."""
    judge: Text | None = None
    """A rubric for the Run's judge."""


class Step(Part):
    """Exactly one of `say`, `ask` (with `expect`) and `barrier`."""

    say: Text | None = None
    """A message whose reply is not checked."""
    ask: Text | None = None
    """A message whose reply is checked."""
    expect: Expect | None = None
    """The checks of an `ask`."""
    barrier: Barrier | None = None
    """What happens to DSH between two messages."""
    interrupt_after: PositiveInt | None = None
    """Leave this `say` unfinished after so many tool results. A `crash` or `restart` must follow."""
    resume: bool = False
    """Carry on in the session from before the barrier, where the Host can."""

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        actions = 3 - (self.say, self.ask, self.barrier).count(None)
        if not actions and self.expect is not None:
            raise ValueError("`expect` needs an `ask` with text in the same step; put no `- ` before `expect`")
        if not actions:
            raise ValueError("this step is empty; give `say`, `ask` or `barrier` a value")
        if actions > 1:
            raise ValueError("a step has exactly one of `say`, `ask` and `barrier`; start each step with its own `- `")
        if self.expect is not None and self.ask is None:
            raise Misfit("`expect` belongs to an `ask`; only the reply to an `ask` is checked", "expect")
        return self


class Limits(WebLimits):
    """What one turn may use, its child sessions included. Reaching a limit is allowed; passing it is not."""

    seconds: PositiveFloat = 360
    """The longest time."""
    idle_seconds: PositiveFloat | None = None
    """The longest time without progress."""
    tokens: PositiveInt | None = None
    """The most input and output tokens."""
    model_calls: PositiveInt = 100
    """The most calls of the model."""


class Task(MemoryTask, WebTask):
    """A conversation with at least one checked question."""

    id: Text
    """Its name in results and commands; unique in the Benchmark."""
    steps: tuple[Step, ...] = ()
    """Messages and barriers, in order."""
    category: str = ""
    """Reports give the accuracy of each category."""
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
