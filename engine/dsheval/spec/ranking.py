"""How conditions are ordered, and the gates that a Run must pass."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from dsheval.spec.base import Name, Part, Text
from dsheval.spec.plugin import Track


class RankKey(Part):
    """One key of a lexicographic ranking. A condition that has no value for it comes last."""

    metric: Text
    """A verdict (`pass`, `partial`, `fail`) or an outcome against C0 (`win`, `tie`, `loss`), each 1 or 0 for a trial;
    `accuracy`, the mean of `pass`; `net-wins`, wins less losses; `scored`, the share of trials that are not unjudged;
    `seconds` or `tokens` of the question; or a metric of the protocol."""
    take: Literal["total", "mean"] | None = None
    """How trials are combined. If absent, verdicts and outcomes are counted and the rest are averaged."""
    prefer: Literal["high", "low"] = "high"
    """Which end of the scale is better."""
    categories: tuple[Text, ...] = ()
    """Only the tasks of these categories; if empty, all that are not reported apart."""
    at_most: float | None = None
    """Makes the key a hurdle: conditions within it come first, and are equal."""
    at_least: float | None = None
    """A hurdle from below."""
    tolerance: NonNegativeFloat = 1e-9
    """Values no further apart are equal."""
    step: PositiveFloat | None = None
    """The size of one grade of a judged metric between 0 and 1, to report how far one grade moves the ranking."""


class Gate(Part):
    """Exactly one of `minAccuracy`, `noWorseThan` (with `margin`) and `maxTokensPerTrial`."""

    condition: Name | None = None
    """The condition that must pass; if absent, every plugin, or C0 in a Run without plugins."""
    track: Track | None = None
    """Every track of the condition if absent."""
    min_accuracy: float | None = Field(None, ge=0, le=1)
    """The least share of passes, from 0 to 1."""
    confident: bool = False
    """Judge `minAccuracy` on the interval's lower bound, not on the measured share."""
    no_worse_than: Name | None = None
    """Another condition, such as C0. Judged on the lower bound of the paired difference."""
    margin: float | None = Field(None, ge=0, lt=1)
    """The loss of accuracy that `noWorseThan` accepts: 0.05 is five points."""
    max_tokens_per_trial: PositiveInt | None = None
    """The most input and output tokens of a trial on average, its share of the seeding included."""

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        if sum(test is not None for test in (self.min_accuracy, self.no_worse_than, self.max_tokens_per_trial)) != 1:
            raise ValueError("a gate needs exactly one of minAccuracy, noWorseThan and maxTokensPerTrial")
        if (self.no_worse_than is None) != (self.margin is None):
            raise ValueError("noWorseThan and margin go together; `margin: 0.05` accepts a loss of five points")
        if self.confident and self.min_accuracy is None:
            raise ValueError("confident belongs to a minAccuracy gate; remove it here")
        if self.condition is not None and self.condition == self.no_worse_than:
            raise ValueError(f"this gate compares {self.condition} with itself; name another condition in noWorseThan")
        return self
