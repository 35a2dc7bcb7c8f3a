"""What a summary says in sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from dsheval.records.manifest import Manifest
from dsheval.report.figures import Arm, Comparison, TrackSummary, Words
from dsheval.report.wording import gain, gain_range, joined, number, percent, rate_range, term, unscored, words

FEW_GROUPS = 6
"""With fewer groups, no test can tell a plugin's effect from luck in whole groups without assuming normal totals."""


def of_track(arms: Sequence[Arm], doubts: Sequence[str], on: Words | str = "") -> Words:
    if not any(arm.tally.scored for arm in arms):
        return words("finding-nothing", on=on, planned=sum(arm.tally.unscored for arm in arms))
    if doubts:
        return words("finding-invalid", on=on, doubt=doubts[0].rstrip("."))
    if tested := _tested(arms):
        return _of_tests(tested, on)
    arm = next(arm for arm in reversed(arms) if arm.tally.accuracy)
    key = "finding-no-pair" if any(arm.role == "plugin" for arm in arms) else "finding-alone"
    share = percent(arm.tally.passed / arm.tally.scored)
    return words(key, on=on, name=arm.label, share=share, range=rate_range(arm.tally.accuracy), **vars(arm.tally))


def _tested(arms: Sequence[Arm]) -> list[tuple[Arm, Comparison]]:
    return [(arm, test) for arm in arms if (test := arm.against_baseline) and test.corrected_p is not None]


def _of_tests(tested: Sequence[tuple[Arm, Comparison]], on: Words | str) -> Words:
    better = [pair for pair in tested if pair[1].verdict == "better"]
    worse = [pair for pair in tested if pair[1].verdict == "worse"]
    arm, test = (min if worse and not better else max)(better or worse or tested, key=lambda p: p[1].difference.value)
    gap = test.difference
    effect = words("effect", gain=gain(gap.value), range=gain_range(gap), **vars(arm.tally))
    kind = "better" if better else "worse" if worse else "ahead" if gap.value > 1e-9 else "unclear"
    count = len(better or worse)
    key = f"finding-{kind}" if len(tested) == 1 or count == 1 else f"finding-{kind}-of-many"
    level = sum(abs(other.difference.value - gap.value) < 1e-9 for _, other in better or worse or tested) - 1
    name = words("level-with", name=arm.label, count=level) if level else arm.label
    return words(key, on=on, name=name, effect=effect, count=count, plugins=len(tested))


def of_run(tracks: Sequence[TrackSummary]) -> Words:
    """The finding of the track that shows most; each track has its own beside its figures."""

    def weight(track: TrackSummary) -> tuple[bool, bool, bool, float]:
        tests = [test for _, test in _tested(track.arms)]
        largest = max((abs(test.difference.value) for test in tests), default=-1)
        scored = any(arm.tally.scored for arm in track.arms)
        return scored, bool(track.doubts), any(test.verdict != "unclear" for test in tests), largest

    if not any(arm.tally.scored for track in tracks for arm in track.arms):
        return of_track([arm for track in tracks for arm in track.arms], ())
    track = max(tracks, key=weight)
    on = words("on-track", track=track.track, name=term("track", track.track)) if track.track != "default" else ""
    return of_track(track.arms, track.doubts, on)


def missing(tracks: Sequence[TrackSummary]) -> Words | None:
    tallies = [tally for track in tracks for arm in track.arms for tally in (arm.tally, arm.apart) if tally]
    count, scored = sum(tally.unscored for tally in tallies), sum(tally.scored for tally in tallies)
    if not count:
        return None
    parts = [words("missing", scored=number(scored), planned=number(count + scored), what=unscored(*tallies))]
    if any(tally.errors or tally.undone for tally in tallies):
        parts.append(words("missing-apply"))
    if any(tally.unjudged for tally in tallies):
        parts.append(words("missing-judge"))
    return joined(parts, " ", "")


def track_notes(track: TrackSummary) -> tuple[Words, ...]:
    return (*_size_notes(track), *(note for arm in track.arms for note in _arm_notes(arm)), *_dropped_notes(track.arms))


def _size_notes(track: TrackSummary) -> Iterator[Words]:
    if tested := _tested(track.arms):
        tasks = max(test.tasks for _, test in tested)
        if track.detectable:
            yield words("note-detectable", tasks=number(tasks), count=max(1, round(track.detectable * 100)))
        else:
            yield words("note-too-small", count=tasks)
    if any(test.verdict == "unclear" and test.difference.low * test.difference.high > 0 for _, test in tested):
        yield words("note-corrected")
    if 0 < track.groups < min(FEW_GROUPS, track.tasks):
        yield words("note-one-group" if track.groups == 1 else "note-few-groups", count=track.groups)
    if (moves := track.sensitivity) and moves.reordering:
        yield words("note-fragile", count=moves.furthest, **vars(moves))
    if len({arm.cohort for arm in track.arms}) > 1:
        yield words("note-cohorts")


def _arm_notes(arm: Arm) -> Iterator[Words]:
    if arm.unranked:
        yield words("note-unranked", name=arm.label, why=arm.unranked)
    if arm.role == "baseline" and arm.breaches:
        yield words("note-floor-cut", name=arm.label, count=arm.breaches)
    if "plugin-unused" in arm.flags and not arm.ledger.asking.plugin_tool_calls + arm.ledger.seeding.plugin_tool_calls:
        yield words("note-unused", name=arm.label)


def _dropped_notes(arms: Sequence[Arm]) -> Iterator[Words]:
    alike = defaultdict(list)
    for arm in arms:
        if (test := arm.against_baseline) and test.dropped:
            alike[test.tasks, test.dropped].append(arm.label)
    for (tasks, dropped), names in alike.items():
        yield words("note-dropped", names=", ".join(names), count=tasks, dropped=dropped)


def run_notes(manifest: Manifest) -> tuple[Words, ...]:
    notes = [words("note-reference")] if manifest.reference else []
    if manifest.protocol == "memory":
        notes.append(words("note-settle", seconds=f"{manifest.settle_seconds:g}"))
    notes += [words("note-host-version", name=info.name) for info in manifest.conditions if info.allow_host_version]
    notes += [words("note-left-out", count=count, why=why) for why, count in manifest.left_out.items()]
    return tuple(notes)
