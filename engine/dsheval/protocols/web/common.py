"""What the search and research protocols do alike. Planning imports this, so the work is imported on use."""

from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from dsheval.digest import file_digest
from dsheval.gateway.conversation import Brain
from dsheval.protocols import asking
from dsheval.protocols.base import Case, Protocol, Referee, Services, Stage, TaskSet
from dsheval.protocols.web import items, referee, tools
from dsheval.scoring import answers
from dsheval.spec.plugin import Reference
from dsheval.spec.setup import Condition, Setup
from dsheval.spec.task import Limits, Task

if TYPE_CHECKING:
    import httpx

# Raise one whenever its code would give another result for the same input.
VERSIONS = {"referee": 1, "corpus": 1, "report": 1, "links": 1, "judge": 1}


class WebProtocol(Protocol):
    scoring_version = 1000 * answers.VERSION + 2

    def tasks(self, setup: Setup, data: Path | None) -> TaskSet:
        if setup.benchmark.corpus:
            from dsheval.protocols.web.corpus import read_corpus

            read_corpus(setup.benchmark.corpus)
        return TaskSet(items.build(setup, data))

    def referee(self, setup: Setup, condition: Condition, limits: Limits) -> Referee:
        return referee.referee(tools.kinds_of(condition.plugin), limits)

    def stand_in(self, setup: Setup) -> "httpx.AsyncBaseTransport | None":
        from dsheval.protocols.web.corpus import serve

        return serve(setup.benchmark.corpus) if setup.benchmark.corpus else None

    def play_inputs(self, setup: Setup, condition: Condition) -> JsonValue:
        return [VERSIONS["referee"], setup.run.lane, dict(tools.declared(condition.plugin)), _web(setup)]

    def stages(self, setup: Setup, task: Task) -> tuple[Stage, ...]:
        expect = items.expect_of(task)
        stages = [_stage("report", "report", [])] if expect.deliverables else []
        stages.append(_stage("links", "link_check", _web(setup)))
        if setup.judge and expect.graded:
            from dsheval.protocols.web.rubric import rubric

            stages.append(_stage("judge", "judge", rubric(setup.benchmark.protocol, expect)))
        if items.plain_checks(expect):
            stages += [_stage("rulings", "rulings", stage.inputs) for stage in asking.stages(setup, task)]
        return tuple(stages)

    def settings(self, setup: Setup) -> dict[str, str | float | bool]:
        stand_in = setup.benchmark.corpus or setup.run.allow_origins
        return {"lane": "stand-in" if stand_in else setup.run.lane}

    def reference(self, condition: Condition) -> Brain:
        from dsheval.protocols.web.reference import respond

        return partial(respond, (condition.plugin and condition.plugin.reference) or Reference())


def _stage(name: str, function: str, inputs: JsonValue) -> Stage:
    async def run(case: Case, services: Services) -> JsonValue:
        from dsheval.protocols.web import stages

        found: JsonValue = await getattr(stages, function)(case, services)
        return found

    return Stage(name, [VERSIONS.get(name), inputs], run)


def _web(setup: Setup) -> JsonValue:
    corpus = setup.benchmark.corpus
    pages: JsonValue = [VERSIONS["corpus"], _digest(corpus, corpus.stat().st_ctime_ns)] if corpus else None
    return [pages, list(setup.run.allow_origins)]


@lru_cache(maxsize=8)
def _digest(file: Path, changed: int) -> str:
    return file_digest(file)
