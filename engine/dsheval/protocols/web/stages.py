"""The steps between a trial and its score. Each is kept, and retried without running the agent again."""

import asyncio
import re
from dataclasses import replace

from pydantic import JsonValue

from dsheval.protocols import asking
from dsheval.protocols.base import Case, Services
from dsheval.protocols.web import grading, links, urls, workspace
from dsheval.protocols.web.items import expect_of, plain_checks, question_of
from dsheval.protocols.web.ledger import Ledger

RETRIEVED_SAMPLE = 30
_FINAL = re.compile(r"^[ *#`>]{0,8}(?:(?:final )?answer|(?:最终)?答案)[*`]{0,2}[:：][ *`]{0,4}([^\s*`].*)", re.I | re.M)


def scored_text(case: Case) -> str:
    """The answer, after the report if there is one. Empty if the question was never reached."""
    turn = case.turns[-1]
    report = workspace.Report.model_validate(case.found.get("report") or {}).text
    return "\n\n".join(filter(str.strip, [report, turn.answer])) if turn.kind == "ask" else ""


def as_asked(case: Case) -> Case:
    """The case as the plain answer checks see it: no URL can match an expected word, and breaches are ours to weigh."""
    answer, checks = urls.without(scored_text(case)), plain_checks(expect_of(case.task))
    if not checks:  # They then only ask whether there is an answer, and their limit on length must not fail a report.
        answer = answer.strip()[:100]
    elif checks == {"answers"} and (stated := _FINAL.findall(answer)):  # The figures of its working are no guesses.
        answer = "\n".join(dict.fromkeys(stated))
    turn = case.turns[-1].model_copy(update={"answer": answer, "breach": ""})
    segment = case.segments[-1].model_copy(update={"turns": (turn,)})
    return replace(case, segments=(segment,), found={asking.STAGE: case.found.get("rulings")})


async def report(case: Case, services: Services) -> JsonValue:
    return (await asyncio.to_thread(workspace.collect, case)).model_dump(mode="json")


async def link_check(case: Case, services: Services) -> JsonValue:
    sample = RETRIEVED_SAMPLE if case.setup.benchmark.protocol == "search" else 0
    found = await links.check(services.web, Ledger(case), scored_text(case), question_of(case.task), sample)
    return found.model_dump(mode="json")


async def judge(case: Case, services: Services) -> JsonValue:
    text, protocol = scored_text(case), case.setup.benchmark.protocol
    if services.judge is None or not text or (protocol == "search" and case.turns[-1].breach):
        return {"reasons": ["There was no answer to grade."]}
    cited = links.Links.model_validate(case.found["links"]).cited
    verdict = await grading.grade(services.judge, protocol, question_of(case.task), expect_of(case.task), text, cited)
    return verdict.model_dump(mode="json")


async def rulings(case: Case, services: Services) -> JsonValue:
    (stage,) = asking.stages(case.setup, case.task)
    return await stage.run(as_asked(case), services)
