"""The 40 published records of Deep Research V12, through our ranking and the shipped spec's keys."""

import json

import pytest

from dsheval.records.manifest import ConditionInfo, Manifest, PlannedTrial
from dsheval.records.score import Row
from dsheval.report.summary import summarise
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.load import shipped

CATEGORIES = {"SF": "short-fact", "LF": "long-form", "PRODUCT": "derived"}
MEANS = {
    "citation_validity": "citation-validity",
    "citation_faithfulness": "faithfulness",
    "key_claim_coverage": "claim-support",
}


@pytest.fixture(scope="module")
def published(shared):
    return json.loads((shared / "data" / "v12-published.json").read_text())


def as_row(record, count_derived):
    metrics = {ours: record[theirs] for theirs, ours in MEANS.items()}
    metrics["fabricated"] = (record["fabricated_facts"] or 0) + (record["fabricated_citations"] or 0)
    metrics["completeness"] = record["deliverable_completeness"]
    metrics |= {"seconds": record["latency_ms"] and record["latency_ms"] / 1000, "tokens": record["total_tokens"]}
    return Row(
        condition=record["condition"],
        track="default",
        task=record["task"],
        category=CATEGORIES[record["track"]],
        apart=record["track"] == "PRODUCT" and not count_derived,
        verdict=record["status"].lower(),
        metrics=metrics,
    )


def track_of(published, count_derived=False):
    rows = [as_row(record, count_derived) for record in published["records"]]
    manifest = Manifest(
        run="v12",
        benchmark="research-v12",
        protocol="research",
        batch=1,
        sandbox="",
        model="unknown",
        reference=False,
        ranking=shipped(Benchmark, "research-v12").ranking,
        conditions=tuple(
            ConditionInfo(name=name, role="baseline" if name == "C0" else "plugin", tracks=("default",))
            for name in dict.fromkeys(row.condition for row in rows)
        ),
        trials=tuple(PlannedTrial.model_validate(row.model_dump()) for row in rows),
    )
    return summarise(manifest, rows).tracks[0]


def differences(published, track):
    """The published aggregates that ours miss by more than 1e-9."""
    arms, found = {arm.condition: arm for arm in track.arms}, set()
    for entry in [published["published"]["baseline"], *published["published"]["leaderboard"]]:
        arm = arms[entry["condition"]]
        short, long = arm.categories["short-fact"], arm.categories["long-form"]
        ours = {theirs: arm.metrics[name].value if name in arm.metrics else None for theirs, name in MEANS.items()} | {
            "sf_passed": short.passed,
            "sf_total": short.scored,
            "lf_passed": long.passed,
            "lf_partial": long.partial,
            "lf_failed": long.scored - long.passed - long.partial,
            "lf_total": long.scored,
            "scorable_records": arm.tally.scored + (arm.apart.scored if arm.apart else 0),
            "system_failure_rate": arm.tally.errors,
            "fabricated_total": arm.metrics["fabricated"].value,
            "mean_latency_ms": arm.metrics["seconds"].value * 1000,
            "mean_tokens": arm.metrics["tokens"].value,
        }
        found |= {name for name, value in ours.items() if value != entry[name] and abs(value - entry[name]) > 1e-9}
        if arm.outcomes:
            counts = {"POSITIVE": arm.outcomes.wins, "NO_CLEAR": arm.outcomes.ties, "NEGATIVE": arm.outcomes.losses}
            found |= {f"uplift {name}" for name, n in counts.items() if n != entry["uplift_counts"].get(name, 0)}
    return found


@pytest.mark.parametrize("count_derived", [False, True])
def test_the_published_order(published, count_derived):
    ranked = [(arm.rank, arm.condition) for arm in track_of(published, count_derived).arms if arm.rank]
    assert ranked == list(enumerate(["P5", "P4", "P1", "P8", "P3", "P6", "P2"], 1))


def test_counting_r6_twice_gives_every_published_aggregate(published):
    assert differences(published, track_of(published, count_derived=True)) == set()


def test_counting_it_once_changes_only_what_r10_copied(published):
    assert differences(published, track_of(published)) == {*MEANS, "uplift NO_CLEAR"}


def test_one_grade_moves_that_ranking(published):
    sensitivity = track_of(published).sensitivity
    assert sensitivity.reordering > sensitivity.changes / 2
