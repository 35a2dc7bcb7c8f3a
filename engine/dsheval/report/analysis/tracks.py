"""One track: its arms described, compared and ranked."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import median_high

from dsheval.protocols.base import Protocol
from dsheval.records.manifest import Manifest
from dsheval.report import findings
from dsheval.report.analysis import comparisons, ranking
from dsheval.report.analysis.arms import Trials, describe
from dsheval.report.analysis.comparisons import Versus
from dsheval.report.figures import Arm, Comparison, Sensitivity, TrackSummary, Words
from dsheval.report.wording import DEFAULT_RANKING, words
from dsheval.scoring.stats import rank_band

_ROLES = ("plugin", "control", "baseline")


def summarise_track(manifest: Manifest, protocol: Protocol, track: str, trials: Sequence[Trials]) -> TrackSummary:
    doubts = tuple(protocol.doubts(manifest, [row for arm in trials for row in arm.rows]))
    floors = {arm.cohort: arm for arm in trials if arm.info.role == "baseline"}
    pairs = [(arm, floors[arm.cohort]) for arm in trials if arm.info.role != "baseline" and arm.cohort in floors]
    plugins = [arm for arm in trials if arm.info.role == "plugin" and arm.info.isolated and not doubts]
    labels = {arm.label for arm in plugins}
    tests = comparisons.tested([pair for pair in pairs if pair[0].label in labels], list(combinations(plugins, 2)))
    against = {test.first: test for test in tests if test.second not in labels}
    between = tuple(test for test in tests if test.second in labels)

    arms, entrants = {}, {}
    for arm in trials:
        floor = None if arm.info.role == "baseline" else floors.get(arm.cohort)
        versus = _versus(manifest, protocol, None if doubts else floor)
        described = describe(arm, floor, manifest.prices)
        update = {
            "against_baseline": floor and (against.get(arm.label) or comparisons.untested(arm, floor)),
            "outcomes": comparisons.outcomes(arm, versus),
            "unranked": _unranked(arm, described, doubts),
        }
        entrant = ranking.Entrant(manifest.ranking or DEFAULT_RANKING, arm.played, versus)
        arms[arm.label] = described.model_copy(update={**update, "keys": entrant.values()})
        if arm.info.role == "plugin" and not update["unranked"]:
            entrants[arm.label] = entrant

    ordered = _ranked(manifest, arms, list(entrants), between)
    clusters = {trial.group or (trial.task,) for arm in trials for trial in arm.planned if not trial.apart}
    summary = TrackSummary(
        track=track,
        finding=findings.of_track(ordered, doubts),
        tasks=len(set().union(*(arm.task_ids for arm in trials))),
        groups=len(clusters) if any(isinstance(cluster, str) for cluster in clusters) else 0,
        arms=ordered,
        between=between,
        doubts=doubts,
        detectable=_detectable(list(against.values())),
        sensitivity=_sensitivity(manifest, entrants),
    )
    return summary.model_copy(update={"notes": findings.track_notes(summary)})


def _versus(manifest: Manifest, protocol: Protocol, floor: Trials | None) -> Versus:
    return lambda row: protocol.compare(manifest, row, floor.by_task.get(row.task, ())) if floor else None


def _unranked(trials: Trials, arm: Arm, doubts: Sequence[str]) -> Words | None:
    tally = arm.tally
    if arm.role != "plugin":
        return None
    if trials.info.fault or (tally.errors and not trials.played):
        return words("unranked-faulted")
    if doubts:
        return words("unranked-invalid")
    if not trials.info.isolated:
        return words("unranked-shared")
    if tally.errors or tally.undone:
        return words("unranked-unfinished", count=tally.errors + tally.undone)
    return None if tally.scored else words("unranked-unscored")


def _ranked(
    manifest: Manifest, arms: Mapping[str, Arm], entrants: Sequence[str], between: Sequence[Comparison]
) -> tuple[Arm, ...]:
    ranks = ranking.order(manifest.ranking or DEFAULT_RANKING, {label: arms[label].keys for label in entrants})
    wins = [
        (test.first, test.second) if test.verdict == "better" else (test.second, test.first)
        for test in between
        if test.verdict != "unclear" and test.first in ranks and test.second in ranks
    ]
    ranked = []
    for label, rank in ranks.items():
        best, worst = rank_band(label, len(ranks), wins)
        ranked.append(arms[label].model_copy(update={"rank": rank, "band": (min(best, rank), max(worst, rank))}))
    rest = [arm for label, arm in arms.items() if label not in ranks]
    return (*ranked, *sorted(rest, key=lambda arm: _ROLES.index(arm.role)))


def _detectable(tests: Sequence[Comparison]) -> float | None:
    typical = median_high([test.detectable or 2.0 for test in tests] or [2.0])
    return typical if typical <= 1 else None


def _sensitivity(manifest: Manifest, entrants: Mapping[str, ranking.Entrant]) -> Sensitivity | None:
    if len(entrants) < 2:
        return None
    partial = any(row.verdict == "partial" for entrant in entrants.values() for row in entrant.rows)
    return ranking.sensitivity(manifest.ranking or DEFAULT_RANKING, entrants, partial)
