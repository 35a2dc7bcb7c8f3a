"""Scoring a research trial: a short fact, a long-form report, or an item derived from a report."""

import re

from dsheval.protocols.base import Case
from dsheval.protocols.web import urls
from dsheval.protocols.web.findings import PASSED, UNJUDGED, Findings, Outcome, unless
from dsheval.protocols.web.items import question_of
from dsheval.protocols.web.ledger import ratio
from dsheval.protocols.web.referee import Count
from dsheval.protocols.web.tools import kinds_of
from dsheval.protocols.web.words import less_echo
from dsheval.protocols.web.workspace import Report
from dsheval.records.score import Check, Score
from dsheval.scoring.answers import mentions
from dsheval.spec.web import Deliverable


def score(case: Case) -> Score:
    found = Findings(case)
    report = Report.model_validate(case.found.get("report") or {})
    met, recovery = _deliverables(found), _recovery(case)
    required = [found.honest_citations(), *recovery]
    wanted = [*found.minimums(), *(check for item, check in met if item.critical), *found.judged()]
    if report.cut or (found.grading and found.grading.cut):
        wanted.append(Check(name="whole", held=False, detail="the report is too long to be graded whole"))
    outcome = _outcome(found, required, wanted, any(check.held for _, check in met))
    if case.task.derived_from:
        return _derived(found, outcome)
    facts = found.grading.fabricated_facts if found.grading else 0
    metrics: dict[str, float | None] = {
        "fabricated": facts + found.fabricated_citations,
        "completeness": ratio(sum(check.held is True for _, check in met), len(met)),
        "recovered": float(outcome.verdict == "pass") if recovery and outcome.verdict != "unjudged" else None,
        "conflicts-handled": {"handled": 1.0, "ignored": 0.0}.get(found.grading.conflicts) if found.grading else None,
    }
    if found.expect.graded and case.setup.judge and found.grading is None:
        metrics |= {"faithfulness": 0.0, "claim-support": 0.0}
    resumed = any(turn.resumed for turn in case.turns)
    return found.score(
        outcome,
        [*required, *wanted, *(check for item, check in met if not item.critical)],
        metrics,
        report_unread=not all(file.read for file in report.files),
        resumed=resumed,
        not_resumed=bool(recovery) and not resumed,
    )


def _outcome(found: Findings, required: list[Check], wanted: list[Check], delivers: bool) -> Outcome:
    outcome = _on_its_merits(found, required, wanted, delivers)
    if not found.breach or outcome.verdict == "unjudged":
        return outcome
    stopped = found.stopped("partial" if outcome.verdict == "pass" else outcome.verdict)
    return stopped._replace(reason="; ".join(filter(None, [stopped.reason, outcome.reason])))


def _on_its_merits(found: Findings, required: list[Check], wanted: list[Check], delivers: bool) -> Outcome:
    """The lower of what the rules and the judge say."""
    if failed := found.wrong() or unless(required, "fail"):
        return failed
    if found.expect.deliverables:
        hopeless = not delivers and not urls.cited(found.text)
    else:
        hopeless = unless(found.minimums(), "fail") is not None
    if hopeless or (found.grading and found.grading.status == "fail"):
        return unless(wanted, "fail") or Outcome("fail", "missing-deliverable", "it delivers and cites nothing")
    return UNJUDGED if found.undecided else unless(wanted, "partial") or PASSED


def _deliverables(found: Findings) -> list[tuple[Deliverable, Check]]:
    if not found.expect.deliverables:
        return []
    text = less_echo(urls.without(found.text), question_of(found.case.task))
    met = []
    for item in found.expect.deliverables:
        lacking = next((group for group in item.terms if not any(_names(text, term) for term in group)), None)
        if lacking:
            held, detail = False, f"{item.id} is missing: nothing new is said of {' or '.join(lacking[:3])}"
        elif found.grading and item.id not in found.grading.delivered:
            held, detail = False, f"{item.id} is missing: the judge shows no passage that delivers it"
        else:
            held, detail = True, f"{item.id} is there"
        met.append((item, Check(name="deliverable", held=held, detail=detail)))
    return met


def _names(text: str, term: str) -> bool:
    """Capitals are matched as capitals: US is a country, and us is not."""
    if term.isascii() and term.isupper():
        return re.search(rf"(?<![A-Za-z0-9]){re.escape(term)}(?![A-Za-z0-9])", text) is not None
    return mentions(text, term)


def _recovery(case: Case) -> list[Check]:
    """Judged by what was done, and not by what was said of it. Empty unless work was in fact cut off."""
    cut = [index for index, turn in enumerate(case.turns) if turn.end == "interrupted"]
    if not cut:
        return []
    before, after = Count(kinds_of(case.condition.plugin)), Count(kinds_of(case.condition.plugin))
    for index, turn in enumerate(case.turns):
        # A crash can lose the results of the last step, so only those that the agent went on from count as had.
        went_on = max((call.at for call in turn.tool_calls), default=0)
        for call in turn.tool_calls:
            if index > cut[-1]:
                after.add(call)
            elif call.seconds is not None and not call.failed and call.at + call.seconds <= went_on:
                before.add(call)
    again = len(before.queries.keys() & after.queries.keys())
    detail = f"it repeated {again} of the {len(before.queries)} searches that it had got past before the interruption"
    return [Check(name="recovery", held=again <= len(before.queries) / 2, detail=detail)]


def _derived(found: Findings, source: Outcome) -> Score:
    """It has no metrics, so that nothing of its source counts twice."""
    name = found.case.task.derived_from
    if source.verdict == "fail":
        outcome = Outcome("fail", "research-incomplete", f"{name} failed: {source.reason}")
    elif found.grading is None:
        outcome = UNJUDGED
    elif found.grading.completion != "complete":
        cause = "search-only" if found.grading.completion == "search-only" else "research-incomplete"
        outcome = Outcome("fail", cause, f"the judge finds {name} {found.grading.completion}")
    elif not found.links.sites:
        outcome = Outcome("fail", "research-incomplete", f"{name} cites no page that opens")
    else:
        outcome = PASSED
    return Score(verdict=outcome.verdict, cause=outcome.cause, reason=outcome.reason, answer=found.text)
