"""The trials of one condition on one track, and what they add up to."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from statistics import fmean

from dsheval.records.manifest import ConditionInfo, Manifest
from dsheval.records.score import Cost, Row, Trial
from dsheval.report.figures import Arm, Estimate, Ledger, Mean, Tally
from dsheval.report.wording import arm_label
from dsheval.scoring.stats import Observation, rate_interval, sample_of
from dsheval.spec.model import Prices
from dsheval.text import one_line

SCORED = frozenset(("pass", "partial", "fail"))
MISSED = SCORED - {"pass"}
FAULTS_SHOWN = 5


@dataclass
class Trials:
    info: ConditionInfo
    cohort: int
    label: str = ""
    planned: list[Trial] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    @cached_property
    def played(self) -> list[Row]:
        return [row for row in self.rows if row.verdict != "error"]

    @cached_property
    def by_task(self) -> dict[str, list[Row]]:
        return grouped(self.played, "task")

    @cached_property
    def task_ids(self) -> set[str]:
        return {trial.task for trial in (*self.planned, *self.rows) if not trial.apart}

    @cached_property
    def passes(self) -> dict[str, Observation]:
        """The pass rate of each scored task that counts towards the accuracy."""
        return _pass_rates(row for row in self.rows if not row.apart)


def split(manifest: Manifest, planned: Iterable[Trial], rows: Iterable[Row]) -> list[Trials]:
    """The arms of one track, in the manifest's order."""
    arms: dict[str, dict[int, Trials]] = {condition.name: {} for condition in manifest.conditions}
    conditions = {condition.name: condition for condition in manifest.conditions}

    def arm_of(trial: Trial) -> Trials:
        cohorts = arms[trial.condition]
        if trial.cohort not in cohorts:
            cohorts[trial.cohort] = Trials(conditions[trial.condition], trial.cohort)
        return cohorts[trial.cohort]

    for trial in planned:
        arm_of(trial).planned.append(trial)
    for row in rows:
        arm_of(row).rows.append(row)
    for name, cohorts in arms.items():
        for cohort, arm in cohorts.items():
            arm.label = arm_label(name, cohort, len(cohorts))
    return [cohorts[cohort] for cohorts in arms.values() for cohort in sorted(cohorts)]


def grouped(rows: Iterable[Row], by: str) -> dict[str, list[Row]]:
    groups, key = defaultdict(list), attrgetter(by)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def describe(trials: Trials, baseline: Trials | None, prices: Prices | None) -> Arm:
    """All that can be said of an arm before it is compared and ranked."""
    counted = [row for row in trials.rows if not row.apart]
    apart = sum(trial.apart for trial in trials.planned)
    faults = Counter(one_line(row.reason, 300) for row in trials.rows if row.verdict == "error" and row.reason)
    return Arm(
        label=trials.label,
        condition=trials.info.name,
        cohort=trials.cohort,
        role=trials.info.role,
        tally=_tally(counted, len(trials.planned) - apart),
        apart=_tally([row for row in trials.rows if row.apart], apart) if apart else None,
        categories=_tallies(trials.planned, trials.rows, "category"),
        brackets=_tallies([trial for trial in trials.planned if not trial.apart], counted, "bracket"),
        metrics=_means(row for row in trials.played if not row.apart),
        causes=dict(Counter(row.cause for row in trials.played if row.cause and row.verdict in MISSED).most_common()),
        flags=dict(Counter(flag for row in trials.played for flag in row.flags).most_common()),
        faults=dict(faults.most_common(FAULTS_SHOWN)),
        retried=sum(row.attempts - 1 for row in trials.rows),
        ledger=_ledger(trials, baseline, prices),
    )


def _pass_rates(rows: Iterable[Row]) -> dict[str, Observation]:
    return {
        task: Observation([row.verdict for row in found].count("pass") / len(found), len(found), found[0].group)
        for task, found in grouped((row for row in rows if row.verdict in SCORED), "task").items()
    }


def _tally(rows: Sequence[Row], planned: int) -> Tally:
    verdicts = Counter(row.verdict for row in rows)
    scored = verdicts["pass"] + verdicts["partial"] + verdicts["fail"]
    accuracy = None
    if scored:
        low, high = rate_interval(sample_of(list(_pass_rates(rows).values())))
        accuracy = Estimate(value=verdicts["pass"] / scored, low=low, high=high)
    return Tally(
        passed=verdicts["pass"],
        partial=verdicts["partial"],
        scored=scored,
        errors=verdicts["error"],
        unjudged=verdicts["unjudged"],
        undone=max(0, planned - len(rows)),
        accuracy=accuracy,
    )


def _tallies(planned: Iterable[Trial], rows: Iterable[Row], by: str) -> dict[str, Tally]:
    found = grouped(rows, by)
    counts = Counter(map(attrgetter(by), planned))
    return {name: _tally(found.get(name, ()), count) for name, count in counts.items() if name}


def _means(rows: Iterable[Row]) -> dict[str, Mean]:
    values = defaultdict(list)
    for row in rows:
        for name, value in row.metrics.items():
            if value is not None and math.isfinite(value):
                values[name].append(value)
    return {name: Mean(value=fmean(found), trials=len(found)) for name, found in sorted(values.items())}


def _ledger(trials: Trials, baseline: Trials | None, prices: Prices | None) -> Ledger:
    seedings = {key: cost for row in trials.played for key, cost in row.seeding.items()}
    asking, seeding = _total([row.asking for row in trials.played]), _total(list(seedings.values()))
    return Ledger(
        trials=len(trials.played),
        asking=asking,
        seeding=seeding,
        seedings=len(seedings),
        asking_money=_money(asking, prices) if prices else None,
        seeding_money=_money(seeding, prices) if prices else None,
        injected=_injected(trials, baseline) if baseline else None,
    )


def _total(costs: Sequence[Cost]) -> Cost:
    return Cost(**{name: round(sum(map(attrgetter(name), costs)), 6) for name in Cost.model_fields})


def _money(cost: Cost, prices: Prices) -> float:
    cached = prices.input if prices.cached is None else prices.cached
    return ((cost.input - cost.cached) * prices.input + cost.cached * cached + cost.output * prices.output) / 1e6


def _injected(trials: Trials, baseline: Trials) -> float | None:
    plain = {
        task: sum(sizes) / len(sizes)
        for task, rows in baseline.by_task.items()
        if (sizes := [row.asking.first_prompt for row in rows if row.asking.first_prompt])
    }
    extra = [size - plain[row.task] for row in trials.played if (size := row.asking.first_prompt) and row.task in plain]
    return fmean(extra) if extra else None
