"""Bare model calls, for the chat protocol, the judge and the probe."""

import json
import time
from dataclasses import dataclass
from typing import Self

import httpx

from dsheval.errors import Fault
from dsheval.gateway.budget import Meter
from dsheval.gateway.provider import RETRIES, Provider, Request
from dsheval.gateway.wire import WIRES
from dsheval.gateway.wire.base import MALFORMED
from dsheval.records.transcript import Usage
from dsheval.spec.model import Model
from dsheval.text import encodable


@dataclass(frozen=True)
class Completion:
    text: str
    finish: str  # "stop", "length", "refusal" or the provider's own word
    model: str  # as the provider named it
    usage: Usage
    seconds: float


class ModelClient:
    def __init__(
        self,
        model: Model,
        key: str | None,
        transport: httpx.AsyncBaseTransport | None = None,
        retries: int = RETRIES,
        meter: Meter | None = None,
    ) -> None:
        self.provider = Provider(model, key, meter, retries)
        self._model = model
        self._wire = WIRES[model.api]
        self._transport = transport

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.provider.connections.aclose()

    async def complete(
        self, user: str, system: str = "", *, json_object: bool = False, capped: bool = True
    ) -> Completion:
        wire = self._wire
        body = wire.shape(wire.request(user, system, json_object=json_object), self._model, capped=capped)
        request = Request(wire, wire.url(self._model.base_url, wire.path), body, transport=self._transport)
        await self.provider.call(request)
        tally = request.tally
        seconds = time.monotonic() - (request.sent or 0)
        return Completion(
            encodable(tally.text), encodable(tally.finish), encodable(tally.model), request.usage, seconds
        )

    async def models(self) -> list[str]:
        document = await self.provider.get(self._wire, "models")
        try:
            listing = json.loads(document)
            entries = listing.get("data") or listing.get("models") or []
            return [entry if isinstance(entry, str) else str(entry.get("id") or entry["name"]) for entry in entries]
        except MALFORMED:
            raise Fault(f"the model list of {self._model.name} is not in its API's format") from None
