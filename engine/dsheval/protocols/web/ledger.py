"""The process ledger: what a trial's whole session tree did, counted from its events."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from dsheval.protocols.base import Case
from dsheval.protocols.web import urls
from dsheval.protocols.web.referee import Count
from dsheval.protocols.web.results import Hit, Result
from dsheval.protocols.web.tools import WEB_TOOLS, declared, kinds_of
from dsheval.records.transcript import Segment


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


class Ledger:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._kinds = kinds_of(case.condition.plugin)
        self.calls = [call for turn in case.turns for call in turn.tool_calls if not call.refused]
        self.attempts = [result for segment in case.segments for result in self._attempts(segment)]
        self.retrievals = [result for result in self.attempts if result.succeeded]
        self.count = Count(self._kinds)
        for call in self.calls:
            self.count.add(call)

    def _attempts(self, segment: Segment) -> Iterator[Result]:
        """Searches and fetches, and the other tools, such as a shell, that the gateway saw reach the web."""
        searches = (call for turn in segment.turns for call in turn.model_calls if call.purpose == "search")
        moments = sorted([*(seen.at for seen in segment.requests if not seen.refused), *(call.at for call in searches)])
        for call in (call for turn in segment.turns for call in turn.tool_calls if not call.refused):
            kind = self._kinds.get(call.name, "other")
            reached = bisect_left(moments, call.at) < bisect_left(moments, call.at + (call.seconds or 0))
            if kind in WEB_TOOLS or (kind == "other" and reached):
                yield Result(call)

    @cached_property
    def hits(self) -> list[Hit]:
        """The rows of every search that succeeded."""
        return [hit for result in self.retrievals if self._is_search(result) for hit in result.hits]

    @cached_property
    def retrieved(self) -> dict[str, str]:
        """Each URL that a retrieval gave the agent, by page. One that only the agent wrote is never among them."""
        found: list[str] = []
        for result in self.retrievals:
            sent = urls.extract(json.dumps(result.call.arguments, ensure_ascii=False))
            given = [*(hit.url for hit in result.hits), *urls.extract(result.call.result)]
            echoes = set(map(urls.page, sent))
            found += [url for url in given if urls.page(url) not in echoes] if self._is_search(result) else sent + given
        return {urls.page(url): url for url in urls.distinct(found)}

    @cached_property
    def seen(self) -> dict[str, str]:
        """The longest text that the agent was given of each page."""
        texts = [(hit.url, hit.snippet) for hit in self.hits]
        for result in self.retrievals:
            if self._kinds.get(result.call.name) == "fetch":
                sent = urls.extract(json.dumps(result.call.arguments, ensure_ascii=False))
                texts += [(url, result.call.result) for url in sent]
        return {urls.page(url): text for url, text in sorted(texts, key=lambda pair: len(pair[1]))}

    @property
    def plugin_unused(self) -> bool:
        """A plugin that replaces the provider of one of DSH's tools is used by calling that tool."""
        own = {name for segment in self._case.segments for name in segment.plugin_tools}
        own |= declared(self._case.condition.plugin).keys() & WEB_TOOLS.values()
        return bool(own) and not any(call.name in own for call in self.calls)

    def metrics(self) -> dict[str, float | None]:
        used, ended = self.count.used(), [result for result in self.attempts if result.call.seconds is not None]
        fallbacks = [result for result in ended if result.fell_back]
        filled = sum(1 + bool(hit.title) + bool(hit.snippet) for hit in self.hits)
        return {
            "retrieval": float(bool(self.attempts)),
            "tool-success": ratio(len(self.retrievals), len(ended)),
            "structured-completeness": ratio(filled, 3 * len(self.hits)),
            "searches": used["searches"],
            "repeated-queries": used["searches"] - len(self.count.queries),
            "fetches": self.count.calls["fetch"],
            "research-calls": used["researchCalls"],
            "tool-calls": used["toolCalls"],
            "tool-errors": sum(call.seconds is not None and not Result(call).succeeded for call in self.calls),
            "subagents": sum(turn.children for turn in self._case.turns),
            "providers": len(set[str]().union(*(result.providers for result in ended))) or None,
            "fallbacks": len(fallbacks),
            "fallback-recovery": ratio(sum(result.succeeded for result in fallbacks), len(fallbacks)),
            "retrieved-urls": len(self.retrieved),
            "retrieved-sites": len(set(map(urls.site, self.retrieved.values()))),
        }

    def _is_search(self, result: Result) -> bool:
        return self._kinds.get(result.call.name) == "search"
