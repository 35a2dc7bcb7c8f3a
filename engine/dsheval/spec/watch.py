"""Watches: the same drawing task, sent to several models on a timer."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from dsheval.spec.base import Document, Misfit, Name, Text
from dsheval.spec.run import Budget

MAX_MODELS = 12
PROMPT = (
    "Draw a pelican riding a bicycle. Answer with one complete HTML page that holds the whole picture as a single "
    "inline SVG, in landscape, about 4:3. The bicycle needs a frame, two wheels with spokes, pedals, a saddle and a "
    "handlebar. The pelican needs its long bill and throat pouch, and sits on the saddle with its feet on the pedals. "
    "Use no scripts, no outside files and no words around the page."
)

Minutes = Annotated[int, Field(ge=1, le=1440)]


class Watch(Document):
    kind: Literal["Watch"] = "Watch"
    models: tuple[Name, ...] = Field(min_length=1, max_length=MAX_MODELS)
    """The Models to ask. There is no default endpoint."""
    interval_minutes: Minutes = 30
    """The time from the start of one round to the start of the next."""
    timeout_seconds: float = Field(180, gt=0, le=3600)
    """The longest wait for one whole answer."""
    concurrency: int = Field(3, ge=1, le=MAX_MODELS)
    """The most pictures that are asked for at one time."""
    max_images: int = Field(12, ge=1, le=100)
    """The answers kept for each model. The figures of older rounds are kept for good."""
    run_on_start: bool = True
    """Begin with a round, unless the board is paused. If false, the first comes after one interval."""
    prompt: Text = PROMPT
    """Another prompt starts another series."""
    benchmark: Name | None = None
    """A `chat` Benchmark that each model also takes in each round. Needs `budget`."""
    budget: Budget | None = None
    """What the benchmark may use, for one model in one round."""
    dsh_providers: bool = True
    """Also offer the providers that DSH is configured with in the board's settings."""
    credentials_file: Path | None = None
    """Where a key is looked up if its variable is not set; DSH's own `.credentials.yaml` if absent."""

    def names(self) -> Iterator[tuple[str, str, tuple[str | int, ...]]]:
        for index, name in enumerate(self.models):
            yield "Model", name, ("models", index)
        if self.benchmark:
            yield "Benchmark", self.benchmark, ("benchmark",)

    @field_validator("models")
    @classmethod
    def _real_and_distinct(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        if "reference" in models:
            raise ValueError("the reference model cannot draw; name a Model with a baseUrl")
        if twice := sorted({name for name in models if models.count(name) > 1}):
            raise ValueError(f"{', '.join(twice)} is named twice; remove one")
        return models

    @model_validator(mode="after")
    def _benchmark_has_a_budget(self) -> Self:
        if self.benchmark and not self.budget:
            raise Misfit("a benchmark needs `budget: {tokens: N}`, what one model may use in one round", "benchmark")
        if self.budget and not self.benchmark:
            raise Misfit("`budget` limits only the benchmark, and none is named; name one or remove this", "budget")
        return self
