"""The models that are asked, and the providers from which more can be picked."""

from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urlsplit

from dsheval.digest import digest_of
from dsheval.spec.model import Api, Model
from dsheval.watch.entries import Subject


@dataclass(frozen=True)
class Provider:
    """An endpoint with the name of its key. The user consents to the pair."""

    base_url: str
    api: Api
    key_name: str | None
    models: tuple[str, ...] = ()
    """Those that DSH is configured with."""

    @classmethod
    def of(cls, model: Model) -> "Provider":
        return cls(model.base_url.rstrip("/"), model.api, model.api_key_env)

    @property
    def id(self) -> str:
        return digest_of(self.base_url, self.api, self.key_name)[:16]

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    def model(self, name: str) -> Model:
        model = Model(name="picked", base_url=self.base_url, api=self.api, model=name, api_key_env=self.key_name)
        return model.model_copy(update={"name": name})  # Errors call it by this name, which a spec could not hold.

    def merged(self, other: "Provider") -> "Provider":
        return replace(self, models=tuple(dict.fromkeys((*self.models, *other.models))))


@dataclass(frozen=True)
class Target:
    model: Model
    picked: bool = False
    """It comes from a provider's list, and no Model of the spec describes it."""

    @cached_property
    def provider(self) -> Provider:
        return Provider.of(self.model)

    @cached_property
    def subject(self) -> Subject:
        """Whatever changes the request starts another band. The key does not."""
        model, provider = self.model, self.provider
        name = model.model if self.picked else model.name
        request = provider.base_url, model.api, model.model, model.temperature, model.top_p, model.thinking
        dialect = [model.dialect] if model.dialect else []
        return Subject(
            id=digest_of(name, *request, *dialect)[:16], name=name, model=model.model, provider=provider.host
        )
