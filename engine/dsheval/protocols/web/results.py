"""Reading what a search or fetch returned, whether as DSH's own rows, as JSON or as plain text."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pydantic import JsonValue

from dsheval.protocols.web import urls
from dsheval.protocols.web.tools import mappings
from dsheval.records.transcript import ToolCall

_URL_KEYS = ("url", "link", "href", "source_url", "sourceUrl")
_TITLE_KEYS = ("title", "name", "headline")
_SNIPPET_KEYS = ("snippet", "description", "summary", "content", "text", "abstract")
_LINK_LABEL = re.compile(r"\[([^\[\]]*)\]\(<?$")
_MARKS = " \t-–—*•#>:|()[]<>"
_FIELD = re.compile(r"^(?:\d+[.)\]]\s*)?(?:(?:url|link|source|sources|链接|来源)\s*(?:[:：]|$))?", re.I)


class Hit(NamedTuple):
    url: str
    title: str
    snippet: str


@dataclass(frozen=True)
class Result:
    call: ToolCall

    @cached_property
    def _parsed(self) -> JsonValue:
        try:
            value: JsonValue = json.loads(self.call.result)
        except (ValueError, RecursionError):
            return None
        return value

    @cached_property
    def _mappings(self) -> list[dict[str, JsonValue]]:
        return list(mappings([self.call.meta, self._parsed]))

    @property
    def succeeded(self) -> bool:
        """Only flags decide. A page may speak of errors, and a plugin may report one engine of five as down."""
        tops = [top for top in (self.call.meta, self._parsed) if isinstance(top, dict)]
        return not (self.call.failed or self.call.refused or self.call.seconds is None or any(map(_failed, tops)))

    @cached_property
    def hits(self) -> list[Hit]:
        rows = [
            Hit(found[0], _first(row, _TITLE_KEYS), _first(row, _SNIPPET_KEYS))
            for row in self._mappings
            if (found := urls.extract(f"<{_first(row, _URL_KEYS).replace(' ', '%20')}>"))
        ]
        first: dict[str, Hit] = {}
        for hit in rows or text_hits(self.call.result):
            first.setdefault(urls.page(hit.url), hit)
        return list(first.values())

    @property
    def providers(self) -> set[str]:
        return {_first(row, ("provider", "engine")) for row in self._mappings} - {""}

    @property
    def fell_back(self) -> bool:
        return any(value for row in self._mappings for key, value in row.items() if key.lower().startswith("fallback"))


def text_hits(text: str) -> list[Hit]:
    """The title is a link's label or the text before the URL, the snippet the text after it, up to a line away."""
    lines = text.split("\n")
    links = [next(urls.find(line), None) for line in lines]
    plain = ["", *("" if link else _words(line) for line, link in zip(lines, links, strict=True)), ""]
    hits = []
    for index, (line, link) in enumerate(zip(lines, links, strict=True)):
        if link:
            label = _LINK_LABEL.search(line[max(0, link.start - 500) : link.start])
            title = label[1] if label else _words(line[: link.start]) or plain[index]
            hits.append(Hit(link.url, title, _words(line[link.end :]) or plain[index + 2]))
    return hits


def _words(text: str) -> str:
    return _FIELD.sub("", text.strip(_MARKS)).strip(_MARKS)


def _first(row: dict[str, JsonValue], keys: tuple[str, ...]) -> str:
    return next((value.strip() for key in keys if isinstance(value := row.get(key), str) and value.strip()), "")


def _failed(top: dict[str, JsonValue]) -> bool:
    status = top.get("statusCode")
    return top.get("isError") is True or top.get("ok") is False or (isinstance(status, int) and status >= 400)
