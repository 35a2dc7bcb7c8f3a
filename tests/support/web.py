"""Made-up trials of the search and research protocols, assessed on the built-in corpus without DSH."""

import asyncio
import json
from dataclasses import replace
from pathlib import Path

import httpx

from dsheval.paths import FIXTURES
from dsheval.protocols import protocol_named
from dsheval.protocols.base import Case, Services
from dsheval.records.states import States
from dsheval.records.transcript import Segment, ToolCall, Turn
from dsheval.scoring.judge import Judge
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.model import Model
from dsheval.spec.run import Run
from dsheval.spec.setup import Condition, Setup
from dsheval.spec.task import Task

CORPUS = FIXTURES / "web" / "corpus.jsonl"
LIGHT = "http://lights.example/skerrow"
FERRY = "http://ferries.example/timetable"
DEAD = "http://old-guide.example/museum"
STEPS = "The lighthouse stair has 214 steps."
CITED = f"{STEPS} [source]({LIGHT})"


def called(name, arguments=None, result="", **more):
    return ToolCall(**{"name": name, "arguments": arguments, "result": result, "seconds": 0.1, **more})


def searched(*urls, query="stair"):
    rows = [{"url": url, "title": "Title", "snippet": "A snippet."} for url in urls]
    return called("web_search", {"queries": [query]}, meta={"sources": rows})


def trial(protocol, expect, answer, calls=(), *, ask="How many steps?", plugin=None, breach="", **segment):
    task = Task.model_validate({"id": "t", "steps": [{"ask": ask, "expect": expect}]})
    benchmark = Benchmark.model_construct(name="b", protocol=protocol, tasks=(task,), corpus=CORPUS)
    condition = Condition(plugin.name if plugin else "C0", ("default",), plugin=plugin)
    setup = Setup(Path("spec.yaml"), Run(name="r", benchmark="b"), benchmark, None, None, None, (condition,))
    turn = Turn(kind="ask", text=ask, answer=answer, tool_calls=tuple(calls), breach=breach)
    return Case(setup, task, condition, "default", (Segment(turns=(turn,), **segment),), states=States(Path("none")))


def assess(case, verdict=None, heard=None, hidden=()):
    """Runs its stages and scores it. The judge replies with `verdict`, and `heard` gets what it was sent."""

    async def complete(system, user):
        if heard is not None:
            heard.append((system, user))
        return verdict if isinstance(verdict, str) else json.dumps(verdict)

    async def stages(case):
        async with httpx.AsyncClient(transport=protocol.stand_in(case.setup)) as web:
            services = Services(Judge(complete, hidden) if case.setup.judge else None, web)
            for stage in protocol.stages(case.setup, case.task):
                case = replace(case, found={**case.found, stage.name: await stage.run(case, services)})
        return case

    protocol = protocol_named(case.setup.benchmark.protocol)
    if verdict is not None:
        case = replace(case, setup=replace(case.setup, judge=Model.model_construct(name="judge")))
    return protocol.score(asyncio.run(stages(case)))


def claim(text=STEPS, page=1, finding="supported", evidence=STEPS):
    return {"claim": text, "page": page, "finding": finding, "evidence": evidence, "primary": True}


def search_verdict(*claims, **changes):
    grades = {"citation_correctness": 4, "citation_completeness": 4, "source_quality": 4}
    return {"status": "pass", "reasons": ["It holds."], "claims": list(claims or [claim()]), **grades, **changes}


def research_verdict(*claims, **changes):
    grades = {"faithfulness": 4, "factual_correctness": 4, "completion": "complete", "conflicts": "none"}
    base = {"status": "pass", "reasons": ["It holds."], "deliverables": [{"id": "stair", "quote": STEPS}]}
    return {**base, "claims": list(claims or [claim()]), **grades, **changes}
