"""Bare model calls, for the chat protocol, the judge and the probe."""

import json
import time
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

import httpx

from dsheval.errors import Fault
from dsheval.gateway.budget import Meter
from dsheval.gateway.provider import RETRIES, Provider, Request
from dsheval.gateway.wire import WIRES
from dsheval.gateway.wire.base import MALFORMED
from dsheval.records.transcript import Usage
from dsheval.spec.model import Model
from dsheval.text import encodable

MAX_PAGES = 100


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
        """Anthropic lists twenty to a page."""
        names: dict[str, None] = {}
        query = ""
        for _ in range(MAX_PAGES):
            page, more = self._page(await self.provider.get(self._wire, f"models{query}"))
            fresh = page and page[-1] not in names
            names |= dict.fromkeys(page)
            if not (more and fresh):
                break
            query = "?" + urlencode({"after_id": page[-1]})
        return list(names)

    def _page(self, document: str) -> tuple[list[str], bool]:
        try:
            listing = json.loads(document)
            listing = {"data": listing} if isinstance(listing, list) else listing
            entries = listing.get("data") or listing.get("models") or []
            names = (entry if isinstance(entry, str) else str(entry.get("id") or entry["name"]) for entry in entries)
            return list(map(encodable, names)), bool(listing.get("has_more"))
        except MALFORMED:
            raise Fault(f"the model list of {self._model.name} is not in its API's format") from None
