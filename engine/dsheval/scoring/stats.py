"""Intervals and tests for pass rates. docs/statistics.md gives the methods and their limits.

Repeats and groups are folded into an effective number of independent tasks, to which exact methods are applied.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betainc, betaincinv, ndtri, stdtr, stdtrit

ALPHA = 0.05
POWER = 0.8
MOST_TASKS = 1_000_000
_TAIL = ALPHA / 2
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(32)


class Observation(NamedTuple):
    """One task: the mean over its repeats of a pass (0 or 1), or of a paired difference (-1 to 1)."""

    value: float
    trials: int = 1
    group: str = ""


@dataclass(frozen=True)
class Sample:
    """Tasks, reduced to what the exact methods need."""

    tasks: int
    size: float  # the number of independent single trials that would say as much
    up: float  # the mean of the positive values: a pass rate, or how often the first arm is ahead
    down: float
    group_p: float = 0  # of the t test on group totals, whose tails are right where groups are few

    @property
    def mean(self) -> float:
        return self.up - self.down

    def grown(self, tasks: int) -> Self:
        """The same rates on another number of tasks."""
        return replace(self, tasks=tasks, size=self.size * tasks / self.tasks)


def sample_of(tasks: Sequence[Observation]) -> Sample:
    """Needs at least one task. A single group cannot show how groups differ, so its tasks count as independent."""
    trials = sum(task.trials for task in tasks)
    up = math.fsum(task.value * task.trials for task in tasks if task.value > 0) / trials
    down = math.fsum(-task.value * task.trials for task in tasks if task.value < 0) / trials
    mean, count = up - down, len(tasks)
    spread = up + down - mean**2
    size = float(count)
    if trials > count > 1 and spread > 1e-12:
        variance, freedom = _variance([(task.value * task.trials, task.trials) for task in tasks], mean)
        size = max(size, min(trials, spread / variance * _shrinkage(math.inf, freedom)))
    groups = _groups(tasks)
    if len(groups) in (1, count):
        return Sample(count, size, up, down)
    variance, freedom = _variance(groups, mean)
    if spread > 1e-12:
        size = min(size, spread / variance)
    p = 2 * float(stdtr(freedom, -abs(mean) / math.sqrt(variance)))
    return Sample(count, size * _shrinkage(count - 1, freedom), up, down, p)


def _groups(tasks: Iterable[Observation]) -> list[tuple[float, int]]:
    totals: dict[str | int, float] = defaultdict(float)
    trials: dict[str | int, int] = defaultdict(int)
    for index, task in enumerate(tasks):
        totals[task.group or index] += task.value * task.trials
        trials[task.group or index] += task.trials
    return [(totals[group], trials[group]) for group in totals]


def _variance(clusters: Sequence[tuple[float, int]], mean: float) -> tuple[float, float]:
    """The cluster-robust (CR2) variance of the mean, and its degrees of freedom, which uneven clusters lower."""
    trials = sum(size for _, size in clusters)
    squares = sum((total - mean * size) ** 2 / (1 - size / trials) for total, size in clusters)
    return max(squares / trials**2, 1e-30), max(1, trials**2 / sum(size**2 for _, size in clusters) - 1)


def _shrinkage(freedom_if_independent: float, freedom: float) -> float:
    return min(1, float(stdtrit(freedom_if_independent, _TAIL) / stdtrit(freedom, _TAIL)) ** 2)


def rate_interval(sample: Sample) -> tuple[float, float]:
    """Clopper and Pearson's interval on the effective size, as Korn and Graubard apply it to clustered data."""
    passes, misses = sample.up * sample.size, (1 - sample.up) * sample.size
    low = float(betaincinv(passes, misses + 1, _TAIL)) if passes > 0 else 0.0
    high = float(betaincinv(passes + 1, misses, 1 - _TAIL)) if misses > 0 else 1.0
    return low, high


def p_value(sample: Sample) -> float:
    """The exact two-sided McNemar test of a paired difference."""
    most, least = max(sample.up, sample.down) * sample.size, min(sample.up, sample.down) * sample.size
    return min(1.0, max(2 * float(betainc(most, least + 1, 0.5)), sample.group_p)) if most > least else 1.0


def difference_interval(sample: Sample) -> tuple[float, float]:
    """The melded interval of a paired difference, which excludes 0 just when the exact McNemar test rejects."""
    up, down = sample.up * sample.size, sample.down * sample.size
    return min(_lower_bound(up, down, sample.size), sample.mean), max(-_lower_bound(down, up, sample.size), sample.mean)


def _lower_bound(up: float, down: float, size: float) -> float:
    # The difference is (share of tasks that differ) * (2 * share of those that favour the first arm - 1).
    differ, agree = up + down, max(size - up - down, 0)
    ahead = up > 0 and betainc(up, down + 1, 0.5) < _TAIL
    a, b = (differ, agree + 1) if ahead else (differ + 1, agree)
    if up <= 0:
        return -float(betaincinv(a, b, 1 - _TAIL)) if b > 1e-9 else -1.0
    shares = betaincinv(a, b, (_NODES + 1) / 2) if b > 1e-9 else np.ones_like(_NODES)

    def too_high(bound: float) -> bool:
        return bool(_WEIGHTS @ betainc(up, down + 1, np.clip((1 + bound / shares) / 2, 0, 1)) / 2 > _TAIL)

    return _least(too_high, 0, 1) if ahead else _least(too_high, -1, 0)


def _least(holds: Callable[[float], bool], low: float, high: float, precision: float = 1e-6) -> float:
    # Importing scipy.optimize would add a third of a second to every apply.
    while high - low > precision:
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def holm(p_values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """P-values corrected by the weighted Holm procedure, which holds under any dependence between the tests."""
    corrected, left, floor = [1.0] * len(p_values), math.fsum(weights), 0.0
    for index in sorted(range(len(p_values)), key=lambda i: p_values[i] / weights[i]):
        floor = max(floor, p_values[index] * max(1, left / weights[index]))
        corrected[index] = min(1.0, floor)
        left -= weights[index]
    return corrected


def rank_band(name: str, count: int, wins: Sequence[tuple[str, str]]) -> tuple[int, int]:
    """The best and the worst rank among `count` that the proven (winner, loser) pairs leave open."""
    return 1 + sum(loser == name for _, loser in wins), count - sum(winner == name for winner, _ in wins)


def detectable(sample: Sample, alpha: float = ALPHA) -> float | None:
    """The smallest true difference that such a run finds four times in five; None if it can find none."""
    z_alpha, z_power, noise = -float(ndtri(alpha / 2)), float(ndtri(POWER)), 2 * min(sample.up, sample.down)

    def found(gap: float) -> bool:
        differ = min(1, noise + gap)
        needed = z_alpha * math.sqrt(differ) + z_power * math.sqrt(differ - gap**2)
        return gap * sample.size - 1 >= needed * math.sqrt(sample.size)

    return _least(found, 0, 1) if found(1) else None


def tasks_needed(sample: Sample, interval: Callable[[Sample], tuple[float, float]], bound: float) -> int | None:
    """How many tasks with the same rates would put the interval on one side of `bound`; None if no number would."""

    def decided(tasks: float) -> bool:
        low, high = interval(sample.grown(int(tasks)))
        return low >= bound or high < bound

    return int(_least(decided, sample.tasks, MOST_TASKS, 0.01)) if decided(MOST_TASKS) else None
