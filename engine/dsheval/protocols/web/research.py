"""The research protocol: short facts and long reports, with all of DSH's tools, within budgets."""

from collections.abc import Sequence

from dsheval.host.preset import Move, Preset
from dsheval.protocols.base import Case, Outcome
from dsheval.protocols.web import briefing, pairing
from dsheval.protocols.web.common import WebProtocol
from dsheval.protocols.web.items import expect_of
from dsheval.records.manifest import Manifest
from dsheval.records.score import Row, Score
from dsheval.spec.run import Control
from dsheval.spec.setup import Condition, Setup
from dsheval.spec.task import Task


class Research(WebProtocol):
    def script(self, setup: Setup, task: Task, track: str, control: Control | None) -> tuple[Move, ...]:
        limits, expect = self.limits(setup.benchmark, task), expect_of(task)
        return tuple(
            move._replace(text=briefing.briefed(move.text, task, limits, expect)) if move.text else move
            for move in super().script(setup, task, track, control)
        )

    def preset(self, setup: Setup, condition: Condition, track: str) -> Preset:
        return Preset(tools=None, persona=briefing.RESEARCH_PERSONA, web=True)

    def compare(self, manifest: Manifest, row: Row, baseline: Sequence[Row]) -> Outcome | None:
        return pairing.uplift(row, baseline)

    def score(self, case: Case) -> Score:
        from dsheval.protocols.web.outcomes import score

        return score(case)
