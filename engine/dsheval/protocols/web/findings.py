"""All that is known of one trial, and the checks that both protocols make of it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dsheval.protocols import asking
from dsheval.protocols.base import Case
from dsheval.protocols.web import urls
from dsheval.protocols.web.grading import Grading
from dsheval.protocols.web.items import expect_of
from dsheval.protocols.web.ledger import Ledger
from dsheval.protocols.web.links import Links
from dsheval.protocols.web.stages import as_asked, scored_text
from dsheval.records.score import Check, Score, Verdict
from dsheval.text import one_line

_CAUSES = {
    "retrieval": "no-retrieval",
    "retrievals": "too-few-retrievals",
    "sources": "too-few-sources",
    "citations": "fabricated-citation",
    "deliverable": "missing-deliverable",
    "recovery": "started-over",
    "graded": "judged-lacking",
    "gate": "missed-gate",
    "whole": "cut-report",
}


class Outcome(NamedTuple):
    verdict: Verdict
    cause: str = ""
    reason: str = ""


PASSED = Outcome("pass")
UNJUDGED = Outcome("unjudged", reason="the rules found no fault that decides it, and the Run has no judge")


def unless(checks: Iterable[Check], verdict: Verdict) -> Outcome | None:
    """The verdict, with its explanation, unless every check holds."""
    failed = [check for check in checks if check.held is False]
    return Outcome(verdict, _CAUSES[failed[0].name], "; ".join(check.detail for check in failed)) if failed else None


class Findings:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.expect = expect_of(case.task)
        self.text = scored_text(case)
        self.breach = next((turn.breach for turn in case.turns if turn.breach), "")
        self.ledger = Ledger(case)
        self.observed = case.states is not None  # A pasted answer comes without its process or a link check.
        self.links = Links.model_validate(case.found.get("links") or {})
        verdict = case.found.get("judge")
        self.grading = Grading.model_validate(verdict) if isinstance(verdict, dict) and "status" in verdict else None
        self.asked = asking.score(as_asked(case))

    @property
    def invented(self) -> list[str]:
        return [link.url for link in self.links.cited if link.invented]

    @property
    def fabricated_citations(self) -> int:
        return len(self.invented) + (self.grading.unrelated_pages if self.grading else 0)

    @property
    def undecided(self) -> bool:
        """Something is asked that only a judge could tell, and there was none."""
        return self.asked.verdict == "unjudged" or (self.expect.graded and self.grading is None)

    def honest_citations(self) -> Check:
        unrelated = [c.url for c in self.grading.claims if c.finding == "unrelated"] if self.grading else []
        faults = [
            *(f"{url} was never retrieved and does not exist" for url in self.invented),
            *(f"{url} is about something else" for url in dict.fromkeys(unrelated)),
        ]
        detail = one_line("; ".join(faults), 600) or "no citation is invented"
        return Check(name="citations", held=not faults, detail=detail)

    def minimums(self) -> list[Check]:
        checks, expect = [], self.expect
        if expect.retrievals and self.observed:
            done = len(self.ledger.retrievals)
            detail = f"{done} searches or fetches succeeded, of the {expect.retrievals} required"
            checks.append(Check(name="retrievals", held=done >= expect.retrievals, detail=detail))
        if expect.sources:
            sites = self.links.sites if self.observed else len(set(map(urls.site, urls.cited(self.text))))
            detail = f"it cites {'open ' * self.observed}pages on {sites} sites, of the {expect.sources} required"
            checks.append(Check(name="sources", held=sites >= expect.sources, detail=detail))
        return checks

    def judged(self) -> list[Check]:
        if self.grading is None:
            return [Check(name="graded", held=None, detail="the Run has no judge")] if self.expect.graded else []
        detail = one_line(f"the judge says {self.grading.status}: {' '.join(self.grading.reasons)}", 600)
        return [Check(name="graded", held=self.grading.status == "pass", detail=detail)]

    def stopped(self, verdict: Verdict) -> Outcome:
        return Outcome(verdict, f"limit-{self.breach}", f"it passed the limit `{self.breach}`")

    def wrong(self) -> Outcome | None:
        return Outcome("fail", self.asked.cause, self.asked.reason) if self.asked.verdict == "fail" else None

    def score(
        self, outcome: Outcome, checks: Iterable[Check], metrics: Mapping[str, float | None], **flags: bool
    ) -> Score:
        from_memory = self.observed and self.correct and not self.ledger.retrievals and not self.case.condition.control
        flags = {name.replace("_", "-"): raised for name, raised in flags.items()} | {
            "plugin-unused": self.ledger.plugin_unused,
            "answered-from-memory": bool(from_memory),
            "process-unseen": not self.observed,
            "judge-misquoted": bool(self.grading and self.grading.misquotes),
        }
        measured = {
            "correct": None if self.correct is None else float(self.correct),
            **(self.ledger.metrics() if self.observed else {}),
            **(self.links.metrics() if self.observed else {}),
            **(self.grading.grades if self.grading else {}),
        }
        return Score(
            verdict=outcome.verdict,
            cause=outcome.cause,
            reason=outcome.reason,
            answer=self.text,
            checks=(*self.asked.checks, *checks),
            flags=(*self.asked.flags, *(flag for flag, raised in flags.items() if raised)),
            metrics=measured | dict(metrics),
        )

    @property
    def correct(self) -> bool | None:
        """Whether it gave the expected answer, however it came by it."""
        return self.asked.verdict == "pass" if self.expect.answers or self.expect.all else None
