"""Language models."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from dsheval.spec.base import Document, Part, Text, Variable

Api = Literal["openai", "anthropic"]


class Prices(Part):
    """Money for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat | None = None
    """For input read from the provider's cache; `input` if absent."""
    currency: str = "USD"


class Model(Document):
    kind: Literal["Model"] = "Model"
    base_url: Text
    api: Api = "openai"
    model: Text
    api_key_env: Variable | None = None
    """The variable that holds the key. The key never enters a sandbox."""
    search_url: str | None = None
    """The Anthropic-style endpoint that serves DSH's own `web_search`."""
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    max_tokens: PositiveInt = 8192
    """The most output tokens of one call."""
    thinking: Literal["off", "low", "high", "max"] | None = None
    """DeepSeek's reasoning effort. If absent, no thinking field is sent."""
    concurrency: PositiveInt = 16
    """The most calls in flight."""
    timeout_seconds: PositiveFloat = 180
    """The longest silence of the provider."""
    prices: Prices | None = None

    @property
    def is_reference(self) -> bool:
        return self == REFERENCE


REFERENCE = Model.model_construct(name="reference", base_url="http://reference.invalid", model="reference")
