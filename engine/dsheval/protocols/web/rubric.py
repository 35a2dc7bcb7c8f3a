"""What the judge is told, and the verdicts that it may give."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from dsheval.spec.task import Expect

Grade = Annotated[int, Field(ge=0, le=4)]
Status = Literal["pass", "partial", "fail"]

_CLAIMS = """\
The material holds a `question`, an `answer`, and the `pages` that the answer cites, numbered, with the passages that \
we read there. Grade the evidence only. Length, style and effort earn nothing, and nor does what you know yourself.

List in `claims` the checkable statements on which the answer most depends, up to 20, the weak ones as well as the \
strong. For each:
- `claim`: the statement, copied word for word from the answer.
- `page`: the number of the page that the answer cites for it, or null if it cites none.
- `finding`: `supported` if that page's text states it; `contradicted` if the text states something that cannot also \
be true; `unrelated` if the page is about another subject altogether; otherwise `unsupported`, as when there is no \
page or no text.
- `evidence`: one passage, copied word for word from that page's text, that shows the finding; empty if `unsupported`.
- `primary`: whether the page is the origin of the fact or an authority on it.
A program looks up every quotation. One that is not there earns nothing, and too many void your verdict.

Grades run from 0 to 4. Where a grade is a share: 4 all or nearly all, 3 about three quarters, 2 about half, 1 about a \
quarter, 0 none or nearly none.
`status`: `pass` if every part of the question is answered and at least three in five claims are supported; `partial` \
if a useful part is answered with some support; `fail` otherwise, as for a refusal or a restated question.
`reasons`: up to five short sentences.
"""

_SEARCH = """\
`citation_correctness`: the share of cited claims that their page supports.
`citation_completeness`: the share of claims that have a citation.
`source_quality`: 4 nearly all primary or authoritative; 3 mostly so, the rest reputable; 2 mostly reputable but \
second-hand; 1 mostly forums, marketing or content farms; 0 no readable source."""

_RESEARCH = """\
`faithfulness`: the share of cited claims that their page supports; 0 if nothing is cited.
`factual_correctness`: 4 no claim conflicts with the pages or with another; 3 a minor slip; 2 several slips, or one \
that weakens a conclusion; 1 a main conclusion rests on an error; 0 mostly wrong, or nothing can be checked.
`completion`: `complete` if it weighs its sources and reaches conclusions; `search-only` if it lists sources or \
snippets and concludes nothing; `incomplete` if it stops early or leaves out a main part.
`conflicts`: `handled` if the pages disagree and the answer says so; `ignored` if they do and it does not; else `none`.
`deliverables`: for each of the following that the answer delivers in substance, and does not merely name, its id and \
a sentence copied word for word from the answer that shows it."""


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Claim(_Strict):
    claim: str
    page: int | None
    finding: Literal["supported", "contradicted", "unrelated", "unsupported"]
    evidence: str
    primary: bool


class Delivered(_Strict):
    id: str
    quote: str


class Verdict(_Strict):
    claims: list[Claim] = Field(max_length=60)
    reasons: list[str] = Field(max_length=20)
    status: Status


class SearchVerdict(Verdict):
    citation_correctness: Grade
    citation_completeness: Grade
    source_quality: Grade


class ResearchVerdict(Verdict):
    faithfulness: Grade
    factual_correctness: Grade
    completion: Literal["complete", "search-only", "incomplete"]
    conflicts: Literal["handled", "ignored", "none"]
    deliverables: list[Delivered] = Field(max_length=100)


def rubric(protocol: str, expect: Expect) -> str:
    if protocol == "search":
        return _CLAIMS + _SEARCH
    wanted = [f"- {deliverable.id}: {deliverable.about}" for deliverable in expect.deliverables]
    return "\n".join([_CLAIMS + _RESEARCH, *(wanted or ["(There are none, so the list is empty.)"])])
