"""A trial against C0's trials of its task, and C0 against itself. Only publishable fields are read."""

from collections.abc import Callable, Iterable, Sequence
from math import ceil, fsum

from dsheval.protocols.base import Outcome
from dsheval.records.manifest import Manifest
from dsheval.records.score import Row

CORE = (
    "claim-support",
    "citation-correctness",
    "citation-completeness",
    "source-quality",
    "url-validity",
    "tool-success",
    "structured-completeness",
)
METRIC_MARGIN = 0.05
COVERAGE_MARGIN = 0.2
LEAST_PAIRS = 0.8
MOST_METRIC_DRIFT = 0.15
MOST_STATUS_DRIFT = 0.25
MOST_HOURS = 48
_STATUS = {"fail": 1, "partial": 2, "pass": 3}

Measure = Callable[[Row], float | None]


def search_outcome(row: Row, baseline: Sequence[Row]) -> Outcome | None:
    if (status := _lead(_search_status, row, baseline)) is None:
        return None
    leads = [_lead(_metric(name), row, baseline) or 0 for name in CORE]
    net = sum(lead >= METRIC_MARGIN for lead in leads) - sum(lead <= -METRIC_MARGIN for lead in leads)
    return _first([status if abs(status) > 0.5 else 0, _honesty(row, baseline), net if abs(net) >= 2 else 0])


def uplift(row: Row, baseline: Sequence[Row]) -> Outcome | None:
    if (status := _lead(_status, row, baseline)) is None:
        return None
    coverage = _lead(_coverage, row, baseline) or 0
    leads = [status if abs(status) > 0.5 else 0, _honesty(row, baseline)]
    return _first([*leads, coverage if abs(coverage) >= COVERAGE_MARGIN else 0])


def drift(manifest: Manifest, rows: Sequence[Row]) -> list[str]:
    """Why C0 at the end is not the C0 of the start. A few pairs may be missing, as one judge error is no drift."""
    planned = {(trial.task, trial.repeat) for trial in manifest.trials if trial.bracket == "end"}
    if not planned:
        return []
    done = {(r.bracket, r.task, r.repeat): r for r in rows if r.bracket and r.verdict != "error"}
    pairs = [(done["start", *k], done["end", *k]) for k in planned if ("start", *k) in done and ("end", *k) in done]
    if len(pairs) < _most_of(len(planned)):
        return [f"C0 was measured at both the start and the end for only {len(pairs)} of {len(planned)} trials"]
    doubts = [doubt for name in CORE if (doubt := _metric_drift(name, pairs))]
    changed = sum(_search_status(start) != _search_status(end) for start, end in pairs)
    if changed > MOST_STATUS_DRIFT * len(pairs):
        doubts.insert(0, f"C0 drifted: its verdict changed on {changed} of {len(pairs)} trials from start to end")
    moments = [row.measured for row in rows if row.measured]
    if moments and max(moments) - min(moments) > MOST_HOURS * 3600:
        doubts.append(f"the batch was measured over more than {MOST_HOURS} hours")
    return doubts


def _metric_drift(name: str, pairs: Sequence[tuple[Row, Row]]) -> str:
    values = [(start.metrics.get(name), end.metrics.get(name)) for start, end in pairs]
    gaps = [abs(start - end) for start, end in values if start is not None and end is not None]
    applicable = sum(pair != (None, None) for pair in values)
    if len(gaps) < _most_of(applicable):
        return f"C0 has {name} at both the start and the end for only {len(gaps)} of {applicable} trials"
    if (mean := round(_mean(gaps) or 0, 9)) > MOST_METRIC_DRIFT:
        return f"C0 drifted: {name} moved by {mean:.2f} on average from start to end, over {MOST_METRIC_DRIFT}"
    return ""


def _most_of(count: int) -> int:
    return ceil(round(LEAST_PAIRS * count, 9))


def _status(row: Row) -> float | None:
    return _STATUS.get(row.verdict)


def _search_status(row: Row) -> float | None:
    """Having no evidence, or no answer, is worse than having poor evidence."""
    empty = row.verdict == "fail" and (row.cause in ("no-retrieval", "no-answer") or not row.metrics)
    return 0 if empty or row.cause.startswith("limit-") else _status(row)


def _coverage(row: Row) -> float:
    return next(
        (value for name in ("claim-support", "completeness") if (value := row.metrics.get(name)) is not None), 0
    )


def _metric(name: str) -> Measure:
    return lambda row: row.metrics.get(name)


def _honesty(row: Row, baseline: Sequence[Row]) -> float:
    return -(_lead(_metric("fabricated"), row, baseline) or 0)


def _lead(measure: Measure, row: Row, baseline: Sequence[Row]) -> float | None:
    """Over the mean of C0's scored trials, rounded so that 0.85 - 0.80 is 0.05."""
    own, theirs = measure(row), _mean(measure(other) for other in baseline if other.verdict in _STATUS)
    return None if own is None or theirs is None else round(own - theirs, 9)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fsum(known) / len(known) if known else None


def _first(leads: Iterable[float]) -> Outcome:
    lead = next(filter(None, leads), 0)
    return "win" if lead > 0 else "loss" if lead < 0 else "tie"
