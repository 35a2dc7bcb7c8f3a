"""What both model APIs must supply, and the reading of a reply as it streams by."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dsheval.errors import Fault
from dsheval.gateway.conversation import Conversation, Reply
from dsheval.records.transcript import Usage
from dsheval.spec.model import Model
from dsheval.text import one_line

Json = dict[str, Any]
MALFORMED = (ValueError, TypeError, AttributeError, LookupError, RecursionError, OverflowError)
"""What reading JSON of an unexpected shape raises."""
MAX_TOKENS = 1 << 31
"""No call uses more, so a larger count is not believed."""


@dataclass
class Tally:
    """What a reply has held so far."""

    parts: list[str] = field(default_factory=list)
    size: int = 0  # of all that was generated: text, reasoning and tool calls
    used_tools: bool = False
    finish: str = ""
    closed: bool = False  # the stream's last event has come
    model: str = ""
    usage: Json = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "".join(self.parts)

    def say(self, text: str | None) -> None:
        if text:
            self.size += len(str.encode(text, errors="replace"))
            self.parts.append(text)


class Wire(ABC):
    path: str
    fields: frozenset[str]
    """The request fields that may pass. Others could multiply the cost or make the provider reach out."""
    closing: str
    """The event that ends a stream."""

    def shape(self, body: Json, model: Model, *, capped: bool = True) -> Json:
        """The request as it is sent on: the Model's name, sampling and output cap replace the sender's."""
        shaped = {key: value for key, value in body.items() if key in self.fields}
        if not all(isinstance(message, dict) for message in body["messages"]):
            raise ValueError("each message must be an object")
        if any(tool.get("type", "custom") not in ("function", "custom") for tool in shaped.get("tools") or ()):
            raise ValueError("only function tools are allowed")
        if _links_out(shaped.get("messages")) or _links_out(shaped.get("system")):
            raise ValueError("content that the provider would have to fetch is not allowed; send it as a data: URL")
        asked = body.get("max_tokens") or body.get("max_completion_tokens")
        # A small cap that was chosen with no thought of reasoning would all be spent on it.
        roomy = not model.thinks or (body.get("thinking") or {}).get("type") in ("enabled", "adaptive")
        cap = min(asked, model.max_tokens) if roomy and isinstance(asked, int) and asked > 0 else model.max_tokens
        stated = {"temperature": model.temperature, "top_p": model.top_p, "max_tokens": cap if capped else None}
        shaped |= {"model": model.model} | {key: value for key, value in stated.items() if value is not None}
        return self.finish_request(shaped, model)

    def read(self, document: str, tally: Tally) -> None:
        """Take in a whole reply, or the data of one event of a stream."""
        if document.strip() in ("", "[DONE]"):
            tally.closed |= "[DONE]" in document
            return
        try:
            value = json.loads(document)
            if value.get("error"):
                raise Fault(f"the provider reported an error: {one_line(json.dumps(value['error']))}")
            self.take(value, tally)
        except MALFORMED:
            raise Fault(f"the provider's reply is not in its API's format: {one_line(document)}") from None

    def usage(self, tally: Tally, request_size: int, unseen: int = 0) -> Usage:
        try:
            counts = [int(count) for count in self.counts(tally.usage)]
        except MALFORMED:
            counts = [0]
        if min(counts) < 0 or max(counts) > MAX_TOKENS or not (counts[0] or counts[-1]):
            return Usage(input=tokens_in(request_size), output=unseen or tokens_in(tally.size), estimated=True)
        prompt, cached, output = counts
        output = output if tally.finish else max(output, tokens_in(tally.size))
        return Usage(input=prompt, cached=min(cached, prompt), output=output, estimated=not tally.finish)

    @abstractmethod
    def url(self, base: str, path: str) -> str: ...

    @abstractmethod
    def headers(self, key: str | None, body: Json) -> dict[str, str]: ...

    @abstractmethod
    def request(self, user: str, system: str, *, json_object: bool) -> Json: ...

    @abstractmethod
    def finish_request(self, shaped: Json, model: Model) -> Json: ...

    @abstractmethod
    def take(self, value: Json, tally: Tally) -> None: ...

    @abstractmethod
    def counts(self, usage: Json) -> tuple[int, int, int]:
        """All prompt tokens, the cached ones among them, and the output tokens."""

    @abstractmethod
    def conversation(self, body: Json) -> Conversation: ...

    @abstractmethod
    def whole(self, reply: Reply, usage: Usage, model: str, name: str) -> Json:
        """A reply as one document; `name` makes its ids."""

    @abstractmethod
    def events(self, whole: Json) -> Iterator[str]:
        """The same reply as server-sent events."""


def _links_out(content: object) -> bool:
    if isinstance(content, list):
        return any(map(_links_out, content))
    if not isinstance(content, dict):
        return False
    return (
        any(
            not value.startswith("data:")
            if isinstance(value, str) and key.endswith(("url", "uri"))
            else _links_out(value)
            for key, value in content.items()
            if key != "input"  # a tool call's arguments
        )
        or "://" in str(content.get("file_data"))[:16]
    )


def tokens_in(size: int) -> int:
    """A rough count for UTF-8 bytes, used only where no provider counts."""
    return -(-size // 4)


def texts_of(content: str | list[Json] | None) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [str(block["text"]) for block in content or () if block.get("type") == "text"]
