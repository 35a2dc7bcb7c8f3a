"""The lexicographic ranking, and how much it depends on single grades."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from dsheval.records.score import Row
from dsheval.report.analysis.arms import SCORED
from dsheval.report.analysis.comparisons import Versus
from dsheval.report.figures import Sensitivity
from dsheval.spec.ranking import RankKey

Values = tuple[float | None, ...]
_OUTCOMES = {"win": {"win": 1}, "tie": {"tie": 1}, "loss": {"loss": 1}, "net-wins": {"win": 1, "loss": -1}}


@dataclass(frozen=True)
class Entrant:
    """A plugin's trials under the ranking keys."""

    keys: Sequence[RankKey]
    rows: Sequence[Row]
    versus: Versus

    def marks(self, row: Row) -> Values:
        """What one trial adds to each key."""
        return tuple(_mark(key, row, self.versus) for key in self.keys)

    @cached_property
    def _sums(self) -> list[tuple[float, int]]:
        columns = ([_mark(key, row, self.versus) for row in self.rows] for key in self.keys)
        return [(math.fsum(filter(None, column)), len(column) - column.count(None)) for column in columns]

    def values(self, change: tuple[Values, Values] | None = None) -> Values:
        """The value of each key, if need be with one trial's marks replaced by others."""
        old, new = change or ((None,) * len(self.keys),) * 2
        return tuple(
            _combine(key, total - (was or 0) + (now or 0), count - (was is not None) + (now is not None))
            for key, (total, count), was, now in zip(self.keys, self._sums, old, new, strict=True)
        )


def _mark(key: RankKey, row: Row, versus: Versus) -> float | None:
    metric = "pass" if key.metric == "accuracy" else key.metric
    if row.category not in key.categories if key.categories else row.apart:
        return None
    if metric in SCORED:
        return row.verdict == metric if row.verdict in SCORED else None
    if metric in _OUTCOMES:
        return _OUTCOMES[metric].get(outcome, 0) if (outcome := versus(row)) else None
    if metric == "scored":
        return row.verdict in SCORED
    if metric in row.metrics:
        value = row.metrics[metric]
        return value if value is not None and math.isfinite(value) else None
    return {"seconds": row.asking.seconds, "tokens": row.asking.input + row.asking.output}.get(metric)


def _combine(key: RankKey, total: float, count: int) -> float | None:
    if key.take == "total" or (key.take is None and (key.metric in SCORED or key.metric in _OUTCOMES)):
        return total
    return total / count if count else None


def order(keys: Sequence[RankKey], values: Mapping[str, Values]) -> dict[str, int]:
    """The rank of each name, best first. Names that tie on every key share a rank."""
    ties = [list(values)]
    for index, key in enumerate(keys):
        costs = {name: _cost(key, found[index]) for name, found in values.items()}
        ties = [part for tie in ties for part in _parted(tie, costs, key.tolerance)]
    ranks: dict[str, int] = {}
    for tie in ties:
        ranks |= dict.fromkeys(tie, len(ranks) + 1)
    return ranks


def _cost(key: RankKey, value: float | None) -> float:
    if value is None:
        return math.inf
    if key.at_most is not None and value > key.at_most + key.tolerance:
        return math.inf
    if key.at_least is not None and value < key.at_least - key.tolerance:
        return math.inf
    if key.at_most is not None or key.at_least is not None:
        return 0
    return value if key.prefer == "low" else -value


def _parted(names: list[str], costs: Mapping[str, float], tolerance: float) -> list[list[str]]:
    # Each tie is measured from its best member, so that a chain of small gaps cannot join distant values.
    ties: list[list[str]] = []
    for name in sorted(names, key=costs.__getitem__):
        if not ties or costs[name] > costs[ties[-1][0]] + tolerance:
            ties.append([])
        ties[-1].append(name)
    return [sorted(tie, key=names.index) for tie in ties]


def sensitivity(keys: Sequence[RankKey], entrants: Mapping[str, Entrant], partial: bool) -> Sensitivity:
    values = {name: entrant.values() for name, entrant in entrants.items()}
    ranks = order(keys, values)
    changes = reordering = new_leader = furthest = 0
    for name, entrant in entrants.items():
        for change, count in _changes(entrant, partial).items():
            moved = order(keys, {**values, name: entrant.values(change)})
            changes += count
            reordering += count * (moved != ranks)
            new_leader += count * any((moved[other] == 1) != (ranks[other] == 1) for other in ranks)
            furthest = max(furthest, *(abs(moved[other] - ranks[other]) for other in ranks))
    return Sensitivity(changes=changes, reordering=reordering, new_leader=new_leader, furthest=furthest)


def _changes(entrant: Entrant, partial: bool) -> Counter[tuple[Values, Values]]:
    """Each way to change one grade, with how many trials allow it. Trials that would act alike are tried once."""
    steps = {key.metric: key.step for key in entrant.keys if key.step}
    by_task = any(key.metric in _OUTCOMES for key in entrant.keys)
    alike: dict[object, list[Row]] = {}
    for row in entrant.rows:
        if row.verdict in SCORED:
            own = (row.task, row.repeat) if by_task else tuple(map(row.metrics.get, steps))
            alike.setdefault((row.category, row.apart, row.verdict, own), []).append(row)
    changes: Counter[tuple[Values, Values]] = Counter()
    for rows in alike.values():
        marks = entrant.marks(rows[0])
        if any(mark is not None for mark in marks):
            for regraded in _regraded(rows[0], steps, partial):
                changes[marks, entrant.marks(regraded)] += len(rows)
    return changes


def _regraded(row: Row, steps: Mapping[str, float], partial: bool) -> Iterator[Row]:
    ladder = ["fail", "partial", "pass"] if partial else ["fail", "pass"]
    for index, verdict in enumerate(ladder):
        if abs(index - ladder.index(row.verdict)) == 1:
            yield row.model_copy(update={"verdict": verdict})
    for metric, step in steps.items():
        if (grade := row.metrics.get(metric)) is not None:
            for other in (grade - step, grade + step):
                if -1e-9 <= other <= 1 + 1e-9:
                    yield row.model_copy(update={"metrics": {**row.metrics, metric: other}})
