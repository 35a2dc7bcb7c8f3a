"""The search protocol: does a plugin give better evidence than DSH's own search?"""

from collections.abc import Sequence

from dsheval.host.preset import Move, Preset
from dsheval.protocols.base import Case, Outcome
from dsheval.protocols.web import briefing, pairing, tools
from dsheval.protocols.web.common import WebProtocol
from dsheval.records.manifest import Manifest
from dsheval.records.score import Row, Score
from dsheval.spec.run import Control
from dsheval.spec.setup import Condition, Setup
from dsheval.spec.task import Limits, Task


class Search(WebProtocol):
    brackets = True

    def script(self, setup: Setup, task: Task, track: str, control: Control | None) -> tuple[Move, ...]:
        """Questions go verbatim. The persona tells the Benchmark's limits, so only a task's own are added."""
        moves = super().script(setup, task, track, control)
        if task.limits is None:
            return moves
        return tuple(m._replace(text=briefing.briefed(m.text, task, task.limits)) if m.text else m for m in moves)

    def preset(self, setup: Setup, condition: Condition, track: str) -> Preset:
        if condition.control == "closed-book":
            return Preset(tools=(), plugin_tools=(), persona=briefing.CLOSED_BOOK_PERSONA)
        offer, stock = setup.benchmark.offer, tools.WEB_TOOLS
        own = [name for name, kind in tools.declared(condition.plugin).items() if kind in offer]
        return Preset(
            tools=tuple(name for kind, name in stock.items() if kind in offer),
            plugin_tools=tuple(sorted(name for name in own if name not in stock.values())),
            persona=f"{briefing.SEARCH_PERSONA} {briefing.limits_rule(setup.benchmark.limits or Limits())}",
            web=True,
        )

    def compare(self, manifest: Manifest, row: Row, baseline: Sequence[Row]) -> Outcome | None:
        return pairing.search_outcome(row, baseline)

    def doubts(self, manifest: Manifest, rows: Sequence[Row]) -> list[str]:
        return pairing.drift(manifest, rows)

    def score(self, case: Case) -> Score:
        from dsheval.protocols.web.gates import score

        return score(case)
