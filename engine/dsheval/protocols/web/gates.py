"""Scoring a search trial: retrieval first, then six gates and the judge."""

from dsheval.protocols.base import Case
from dsheval.protocols.web.findings import PASSED, UNJUDGED, Findings, Outcome, unless
from dsheval.protocols.web.grading import LEAST_SUPPORT
from dsheval.protocols.web.links import validity
from dsheval.protocols.web.tools import declared
from dsheval.records.score import Check, Score

GRADES = ("claim-support", "citation-correctness", "citation-completeness", "source-quality")
_MOST_MISSED = 2


def score(case: Case) -> Score:
    found = Findings(case)
    required = [*_retrieval(found), found.honest_citations(), *found.minimums()]
    gates = _gates(found)
    outcome = _outcome(found, required, gates)
    metrics: dict[str, float | None] = {
        "url-validity": validity(found.links.retrieved),
        "fabricated": found.fabricated_citations,
    }
    if found.expect.graded and case.setup.judge and found.grading is None:
        # Or a plugin that loops on hard questions would lose them from its means.
        metrics |= dict.fromkeys(GRADES, 0.0)
    own = {name for segment in case.segments for name in segment.plugin_tools}
    undeclared = bool(own - declared(case.condition.plugin).keys())
    return found.score(outcome, [*required, *gates, *found.judged()], metrics, tools_undeclared=undeclared)


def _outcome(found: Findings, required: list[Check], gates: list[Check]) -> Outcome:
    if found.breach:
        return found.stopped("fail")
    if not found.text:
        return Outcome("fail", "no-answer", "no answer was given")
    if failed := unless(required[:1], "fail") or found.wrong() or unless(required, "fail"):
        return failed
    rejected = found.grading is not None and found.grading.status == "fail"
    if rejected or sum(gate.held is False for gate in gates) > _MOST_MISSED:
        return unless([*gates, *found.judged()], "fail") or UNJUDGED
    return UNJUDGED if found.undecided else unless([*gates, *found.judged()], "partial") or PASSED


def _retrieval(found: Findings) -> list[Check]:
    if not found.observed:
        return []
    calls, retrieved = len(found.ledger.attempts), len(found.ledger.retrieved)
    return [Check(name="retrieval", held=retrieved > 0, detail=f"{calls} searches or fetches gave {retrieved} URLs")]


def _gates(found: Findings) -> list[Check]:
    gates = []
    if found.observed:
        process = found.ledger.metrics()
        standing = sum(link.stands for link in found.links.retrieved)
        suspicious = sum(link.suspicious for link in found.links.cited)
        gates += [
            Check(name="gate", held=standing > 0, detail=f"{standing} retrieved URLs open, and one must"),
            _at_least("tool success", process["tool-success"], 0.5),
            _at_least("structured completeness", process["structured-completeness"], 0.5),
            Check(name="gate", held=not suspicious, detail=f"{suspicious} cited URLs are neither retrieved nor open"),
        ]
    if found.grading:
        gates += [
            _at_least("claim support", found.grading.grades["claim-support"], LEAST_SUPPORT),
            _at_least("citation correctness", found.grading.grades["citation-correctness"], 0.5),
        ]
    return gates


def _at_least(name: str, value: float | None, least: float) -> Check:
    return Check(name="gate", held=(value or 0) >= least, detail=f"{name} is {value or 0:.2f}, and must be {least}")
