"""Asking the judge, and keeping only what its quotations bear out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import JsonValue

from dsheval.errors import Fault
from dsheval.protocols.web.ledger import ratio
from dsheval.protocols.web.links import MOST_CITED, Link
from dsheval.protocols.web.rubric import Claim, ResearchVerdict, SearchVerdict, Status, Verdict, rubric
from dsheval.protocols.web.tools import WEB_TOOLS
from dsheval.protocols.web.words import Quotable
from dsheval.records.base import Record
from dsheval.scoring.judge import Judge
from dsheval.spec.task import Expect
from dsheval.text import shorten

LONGEST_ANSWER = 150_000
LEAST_SUPPORT = 0.6
_LEFT_OUT = "\n\n[The middle of this answer is left out for its length.]\n\n"


class CheckedClaim(Record):
    claim: str
    url: str | None
    finding: Literal["supported", "contradicted", "unrelated", "unsupported"]
    evidence: str = ""
    primary: bool = False


class Grading(Record):
    """The judge's verdict after checking. Grades run from 0 to 1."""

    status: Status
    reasons: tuple[str, ...] = ()
    grades: dict[str, float | None] = {}
    claims: tuple[CheckedClaim, ...] = ()
    delivered: tuple[str, ...] = ()
    completion: str = ""
    conflicts: str = ""
    misquotes: int = 0
    cut: bool = False

    @property
    def fabricated_facts(self) -> int:
        return sum(claim.finding == "contradicted" for claim in self.claims)

    @property
    def unrelated_pages(self) -> int:
        return len({claim.url for claim in self.claims if claim.finding == "unrelated"})


async def grade(judge: Judge, protocol: str, question: str, expect: Expect, text: str, cited: list[Link]) -> Grading:
    judge = replace(judge, hidden=(*judge.hidden, *WEB_TOOLS.values()))
    cut, cited = len(text) > LONGEST_ANSWER, cited[:MOST_CITED]
    if cut:  # The end holds the conclusions and the references.
        text = text[: LONGEST_ANSWER // 2] + _LEFT_OUT + text[-LONGEST_ANSWER // 2 :]
    pages: list[JsonValue] = [
        {"page": number, "url": link.url, "state": link.state, "text": link.text}
        for number, link in enumerate(cited, 1)
    ]
    kind = SearchVerdict if protocol == "search" else ResearchVerdict
    verdict = await judge.grade(rubric(protocol, expect), {"question": question, "answer": text, "pages": pages}, kind)
    blinded = [link.model_copy(update={"text": judge.blind(link.text)}) for link in cited]
    return checked(verdict, Quotable(judge.blind(text)), blinded, expect).model_copy(update={"cut": cut})


def checked(verdict: Verdict, answer: Quotable, pages: Sequence[Link], expect: Expect) -> Grading:
    """Raises Fault if the verdict rests on nothing that is there."""
    stated = list({claim.claim: claim for claim in verdict.claims}.values())
    found = [(claim, _checked(claim, pages)) for claim in stated if claim.claim in answer]
    claims = [claim for _, claim in found]
    misquotes = len(stated) - sum(given.finding == kept.finding for given, kept in found)
    if misquotes > len(stated) / 2 or (verdict.status == "pass" and not stated):
        raise Fault(
            f"the judge's verdict is unfounded ({misquotes} of its {len(stated)} claims quote text that is not there); "
            f"it replied: {shorten(verdict.model_dump_json(), 4000)}"
        )
    supported = [claim for claim in claims if claim.finding == "supported"]
    support = ratio(len(supported), len(claims)) or 0.0
    grading = Grading(
        status="partial" if verdict.status == "pass" and support < LEAST_SUPPORT else verdict.status,
        reasons=tuple(verdict.reasons),
        grades={
            "claim-support": support,
            "primary-sources": ratio(sum(claim.primary for claim in supported), len(supported)),
            **_grades(verdict, claims, any(page.text for page in pages)),
        },
        claims=tuple(claims),
        misquotes=misquotes,
    )
    if not isinstance(verdict, ResearchVerdict):
        return grading
    shown = {item.id for item in verdict.deliverables if item.quote in answer}
    delivered = tuple(deliverable.id for deliverable in expect.deliverables if deliverable.id in shown)
    return grading.model_copy(
        update={"delivered": delivered, "completion": verdict.completion, "conflicts": verdict.conflicts}
    )


def _checked(claim: Claim, pages: Sequence[Link]) -> CheckedClaim:
    """Neither credit nor blame is given on a passage that the page does not hold."""
    page = pages[claim.page - 1] if claim.page is not None and 1 <= claim.page <= len(pages) else None
    if page is None or claim.finding == "unsupported" or claim.evidence not in Quotable(page.text):
        return CheckedClaim(claim=claim.claim, url=page.url if page else None, finding="unsupported")
    return CheckedClaim(url=page.url, **claim.model_dump(exclude={"page"}))


def _grades(verdict: Verdict, claims: Sequence[CheckedClaim], readable: bool) -> dict[str, float]:
    """A grade that stands for a share cannot exceed the share among the checked claims, rounded up."""
    cited = sum(claim.url is not None for claim in claims)
    faithful = math.ceil(4 * sum(claim.finding == "supported" for claim in claims) / max(cited, 1))
    grades = {}
    if isinstance(verdict, SearchVerdict):
        grades = {
            "citation-correctness": min(verdict.citation_correctness, faithful),
            "citation-completeness": min(verdict.citation_completeness, math.ceil(4 * cited / max(len(claims), 1))),
            "source-quality": verdict.source_quality * readable,
        }
    elif isinstance(verdict, ResearchVerdict):
        grades = {
            "faithfulness": min(verdict.faithfulness, faithful),
            "factual-correctness": verdict.factual_correctness * readable,
        }
    return {name: grade / 4 for name, grade in grades.items()}
