"""Paired comparisons between arms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from dsheval.protocols.base import Outcome
from dsheval.records.score import Row
from dsheval.report.analysis.arms import Trials
from dsheval.report.figures import Comparison, Estimate, Outcomes
from dsheval.scoring import stats
from dsheval.scoring.stats import Observation, Sample

Pair = tuple[Trials, Trials]
Versus = Callable[[Row], Outcome | None]
"""The protocol's outcome of a plugin's trial against C0."""

_NET = {"win": 1, "tie": 0, "loss": -1}


def paired(first: Trials, second: Trials) -> Sample | None:
    """None if no task is scored in both, or if they were not measured together."""
    theirs = second.passes
    differences = [
        Observation(ours.value - theirs[task].value, min(ours.trials, theirs[task].trials), ours.group)
        for task, ours in first.passes.items()
        if task in theirs
    ]
    return stats.sample_of(differences) if differences and first.cohort == second.cohort else None


def estimate(sample: Sample) -> Estimate:
    low, high = stats.difference_interval(sample)
    return Estimate(value=sample.mean, low=low, high=high)


def untested(first: Trials, second: Trials) -> Comparison | None:
    sample = paired(first, second)
    return _comparison(first, second, sample) if sample else None


def tested(*families: Sequence[Pair]) -> list[Comparison]:
    """Test the pairs together. Each family gets an equal share of the 5%, and what one leaves passes to the rest."""
    found = [[(*pair, sample) for pair in family if (sample := paired(*pair))] for family in families]
    weights = [1 / len(family) for family in found for _ in family]
    tests = [test for family in found for test in family]
    plain = [_comparison(*test) for test in tests]
    results = []
    for comparison, (_, _, sample), weight, p in zip(
        plain, tests, weights, stats.holm([comparison.p for comparison in plain], weights), strict=True
    ):
        gap = comparison.difference
        verdict = "unclear" if p >= stats.ALPHA or gap.low <= 0 <= gap.high else "better" if gap.low > 0 else "worse"
        detectable = stats.detectable(sample, stats.ALPHA * weight / sum(weights))
        results.append(comparison.model_copy(update={"corrected_p": p, "verdict": verdict, "detectable": detectable}))
    return results


def _comparison(first: Trials, second: Trials, sample: Sample) -> Comparison:
    return Comparison(
        first=first.label,
        second=second.label,
        tasks=sample.tasks,
        dropped=len(first.task_ids | second.task_ids) - sample.tasks,
        difference=estimate(sample),
        p=stats.p_value(sample),
    )


def guidance(tracks: Mapping[str, Sequence[Trials]]) -> tuple[Comparison, ...]:
    passive = {arm.label: arm for arm in tracks.get("passive", ()) if arm.info.role == "plugin" and arm.info.isolated}
    return tuple(tested([(arm, passive[arm.label]) for arm in tracks.get("guided", ()) if arm.label in passive]))


def outcomes(trials: Trials, versus: Versus) -> Outcomes | None:
    counts: Counter[str] = Counter()
    tasks = defaultdict(list)
    for row in trials.played:
        if not row.apart and (outcome := versus(row)):
            counts[outcome] += 1
            tasks[row.task, row.group].append(_NET[outcome])
    if not tasks:
        return None
    sample = stats.sample_of([Observation(sum(net) / len(net), len(net), group) for (_, group), net in tasks.items()])
    return Outcomes(wins=counts["win"], ties=counts["tie"], losses=counts["loss"], net=estimate(sample))
