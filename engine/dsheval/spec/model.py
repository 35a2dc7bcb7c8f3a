"""Language models."""

from collections.abc import Iterator
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from dsheval.spec.base import Document, Misfit, Part, Text, Variable
from dsheval.spec.values import Endpoint

Api = Literal["openai", "anthropic"]
_STANDARD_HOSTS = (".openai.com", ".openai.azure.com", ".anthropic.com")


class Prices(Part):
    """Money for a million tokens."""

    input: NonNegativeFloat
    """For input that is not read from the provider's cache."""
    output: NonNegativeFloat
    """For output, thinking included."""
    cached: NonNegativeFloat | None = None
    """For input read from the provider's cache; `input` if absent."""
    currency: str = "USD"
    """Shown beside each amount."""


class Model(Document):
    """A language model behind an OpenAI-style or Anthropic-style API."""

    kind: Literal["Model"] = "Model"
    base_url: Endpoint
    """The base of the API, without `/chat/completions` or `/messages`."""
    api: Api = "openai"
    """The wire format."""
    dialect: Literal["deepseek", "standard"] | None = None
    """How thinking and the output cap are spelled: as DeepSeek does, or as OpenAI and Anthropic do. If absent,
    `standard` at their own addresses and Azure's, else `deepseek`."""
    model: Text
    """The provider's name for the model."""
    api_key_env: Variable | None = None
    """The variable that holds the key. The key never enters a sandbox."""
    search_url: Endpoint | None = None
    """The Anthropic-style endpoint that serves DSH's own `web_search`."""
    temperature: float | None = Field(None, ge=0, le=2)
    """If absent, none is sent. While thinking, DeepSeek ignores it and others may refuse it."""
    top_p: float | None = Field(None, gt=0, le=1)
    """If absent, none is sent. Some models refuse it beside `temperature`."""
    max_tokens: PositiveInt = 8192
    """The most output tokens of one call, thinking included."""
    thinking: Literal["off", "low", "medium", "high", "max"] | None = None
    """The reasoning effort. If absent, no thinking field is sent."""
    concurrency: PositiveInt = 16
    """The most calls in flight."""
    timeout_seconds: PositiveFloat = 180
    """The longest silence of the provider."""
    prices: Prices | None = None
    """With them, reports show money beside tokens."""

    def misfits(self) -> Iterator[Misfit]:
        if self.name == REFERENCE.name:
            yield Misfit("`reference` is the name of the built-in model; give this one another name", "name")

    @property
    def is_reference(self) -> bool:
        return self == REFERENCE

    @property
    def is_standard(self) -> bool:
        return self.dialect == "standard" if self.dialect else self._host.endswith(_STANDARD_HOSTS)

    @property
    def thinks(self) -> bool:
        """As far as is known: DeepSeek's own API thinks unless told not to."""
        return self.thinking != "off" if self.thinking else self._host == "api.deepseek.com"

    @property
    def _host(self) -> str:
        return urlsplit(self.base_url).hostname or ""


REFERENCE = Model.model_construct(name="reference", base_url="http://reference.invalid", model="reference")
