"""A Run's gates, judged for each condition and track that they name."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from dsheval.report.analysis.arms import Trials
from dsheval.report.analysis.comparisons import estimate, paired
from dsheval.report.figures import Arm, GateResult, TrackSummary, Words
from dsheval.report.wording import gain, gain_range, number, percent, rate_range, words
from dsheval.scoring import stats
from dsheval.spec.ranking import Gate

_SLACK = 1e-9


class Ruling(NamedTuple):
    state: Literal["passed", "failed", "inconclusive"]
    detail: Words
    tasks_needed: int | None = None


def judge(gate: Gate, tracks: Sequence[TrackSummary], trials: Mapping[str, Sequence[Trials]]) -> list[GateResult]:
    """A gate that finds nothing to judge is inconclusive."""
    role = "plugin" if any(arm.role == "plugin" for track in tracks for arm in track.arms) else "baseline"
    rulings = [
        (arm.label, track.track, _rule_on(gate, track, arm, {found.label: found for found in trials[track.track]}))
        for track in tracks
        for arm in track.arms
        if gate.track in (None, track.track)
        and (arm.condition == gate.condition if gate.condition else arm.role == role)
        and arm.condition != gate.no_worse_than
    ] or [(gate.condition or "", gate.track or "", Ruling("inconclusive", words("gate-nothing")))]
    return [
        GateResult(gate=gate, condition=label, track=track, rule=_rule(gate), **ruling._asdict())
        for label, track, ruling in rulings
    ]


def _rule(gate: Gate) -> Words:
    if gate.min_accuracy is not None:
        return words("rule-confident" if gate.confident else "rule-accuracy", least=f"{gate.min_accuracy * 100:g}%")
    if gate.margin is not None:
        return words("rule-no-worse", other=gate.no_worse_than, margin=f"{gate.margin * 100:g}")
    return words("rule-tokens", most=number(gate.max_tokens_per_trial))


def _rule_on(gate: Gate, track: TrackSummary, arm: Arm, trials: Mapping[str, Trials]) -> Ruling:
    others = [other for other in track.arms if other.condition == gate.no_worse_than and other.cohort == arm.cohort]
    if track.doubts:
        return Ruling("inconclusive", words("unranked-invalid"))
    if not all(trials[one.label].info.isolated for one in (arm, *others)):
        return Ruling("inconclusive", words("unranked-shared"))
    if unscored := sum(tally.unscored for one in (arm, *others) for tally in (one.tally, one.apart) if tally):
        return Ruling("inconclusive", words("gate-unscored", count=unscored))
    if gate.max_tokens_per_trial is not None:
        tokens = arm.ledger.each(arm.ledger.tokens) or 0
        return _plain(tokens <= gate.max_tokens_per_trial, words("gate-tokens", tokens=number(tokens)))
    if gate.min_accuracy is not None and (accuracy := arm.tally.accuracy):
        detail = words("gate-accuracy", accuracy=percent(accuracy.value), range=rate_range(accuracy))
        if not gate.confident:
            return _plain(accuracy.value >= gate.min_accuracy - _SLACK, detail)
        rates = stats.sample_of(list(trials[arm.label].passes.values()))
        return _on_bound(rates, stats.rate_interval, gate.min_accuracy, detail)
    if gate.margin is not None and others and (sample := paired(trials[arm.label], trials[others[0].label])):
        gap = estimate(sample)
        detail = words("gate-difference", gain=gain(gap.value), range=gain_range(gap))
        return _on_bound(sample, stats.difference_interval, -gate.margin, detail)
    return Ruling("inconclusive", words("gate-nothing"))


def _plain(held: bool, detail: Words) -> Ruling:
    return Ruling("passed" if held else "failed", detail)


def _on_bound(
    sample: stats.Sample, interval: Callable[[stats.Sample], tuple[float, float]], bound: float, detail: Words
) -> Ruling:
    low, high = interval(sample)
    if low >= bound or high < bound:
        return _plain(low >= bound, detail)
    needed = stats.tasks_needed(sample, interval, bound)
    key = "gate-too-small" if needed else "gate-on-the-line"
    return Ruling("inconclusive", words(key, detail=detail, needed=number(needed), tasks=sample.tasks), needed)
