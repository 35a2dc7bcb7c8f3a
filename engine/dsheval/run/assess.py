"""Judging and scoring what was played."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from dsheval.plan.work import Assess
from dsheval.protocols import protocol_named
from dsheval.protocols.base import Case, Services
from dsheval.records.score import Score
from dsheval.records.store import Store
from dsheval.records.transcript import Segment
from dsheval.scoring.cost import costs
from dsheval.scoring.judge import Judge
from dsheval.spec.setup import Setup

if TYPE_CHECKING:
    import httpx

    from dsheval.gateway.client import ModelClient


class Assessor:
    """`judge` and `web` are called only by a step that needs them, as re-scoring needs neither key nor network."""

    def __init__(
        self, setup: Setup, store: Store, judge: Callable[[], "ModelClient"], web: Callable[[], "httpx.AsyncClient"]
    ) -> None:
        self._setup, self._store, self._judge, self._web = setup, store, judge, web
        # Thousands of trials may begin with the same long segment.
        self.segment = lru_cache(maxsize=64)(lambda key: Segment.model_validate_json(store.body(key)))

    async def perform(self, work: Assess) -> bytes:
        segments = {key: self.segment(key) for key in work.segments}
        found = {name: self._store.value(key) for name, key in work.earlier.items()}
        played = tuple(segments.values())
        case = Case(self._setup, work.task, work.condition, work.track, played, found, self._store.states)
        if work.stage is None:
            return score(case, segments).model_dump_json(exclude_defaults=True).encode()
        if any(segment.failure for segment in played):
            return b"null"
        return json.dumps(await work.stage.run(case, Services(self._blinded(case), self._web()))).encode()

    def _blinded(self, case: Case) -> Judge | None:
        if self._setup.judge is None:
            return None

        async def complete(system: str, user: str) -> str:
            return (await self._judge().complete(user, system, json_object=True)).text

        tools = {tool for segment in case.segments for tool in segment.plugin_tools}
        plugin = case.condition.plugin
        package = (plugin.source.npm or "").rpartition("@")[0] if plugin else ""
        return Judge(complete, [plugin.name, package, *sorted(tools)] if plugin else [])


def score(case: Case, segments: Mapping[str, Segment]) -> Score:
    if failure := next((segment.failure for segment in case.segments if segment.failure), ""):
        asked = [turn.answer for turn in case.turns if turn.kind == "ask"]
        result = Score(verdict="fail", answer=asked[-1] if asked else "", reason=failure, cause="host-failure")
    else:
        result = protocol_named(case.setup.benchmark.protocol).score(case)
    asking, seeding = costs(segments)
    return result.model_copy(update={"asking": asking, "seeding": seeding})
