"""The budgets of a session tree. One count serves the referee, as calls happen, and the ledger afterwards."""

from collections import Counter

from dsheval.protocols.base import Referee
from dsheval.protocols.web.tools import Kinds, queries
from dsheval.records.transcript import ToolCall
from dsheval.spec.task import Limits


class Count:
    def __init__(self, kinds: Kinds) -> None:
        self.calls: Counter[str] = Counter()  # by kind
        self.queries: Counter[str] = Counter()
        self._kinds = kinds
        self._sessions: set[str] = set()
        self._searches = self._most_uses = 0

    def add(self, call: ToolCall) -> None:
        kind = self._kinds.get(call.name, "other")
        self.calls[kind] += 1
        self._sessions.add(call.session)
        for query in queries(call.arguments) if kind == "search" else ():
            self.queries[query] += 1
            self._searches += 1
            self._most_uses = max(self._most_uses, self.queries[query])

    def used(self) -> dict[str, int]:
        """By the spec key of each limit, in the order in which they are tested."""
        return {
            "searches": self._searches,
            "toolCalls": self.calls.total(),
            "researchCalls": self.calls["fetch"] + self.calls["other"],
            "queryUses": self._most_uses,
            # One call of a workflow or of a plugin's tool can start many children, which show once they act.
            "subagents": max(self.calls["subagent"], len(self._sessions) - 1),
        }


def referee(kinds: Kinds, limits: Limits) -> Referee:
    count, allowed = Count(kinds), limits.stated()

    def passed(call: ToolCall) -> str | None:
        count.add(call)
        return next((key for key, used in count.used().items() if used > allowed.get(key, used)), None)

    return passed
