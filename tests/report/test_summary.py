import subprocess
import sys

import pytest

from dsheval.records.score import Cost
from dsheval.report.summary import Summary
from dsheval.spec.model import Prices
from support.recorded import measured, rows_of


def notes(summary):
    return " ".join(note.en for part in (summary, *summary.tracks) for note in part.notes)


def test_what_is_not_scored_stands_beside_the_accuracy():
    summary = measured(rows_of("C0", "ffffff"), rows_of("mine", "pfeeu-")).summary
    arm = summary.arm("guided", "mine")
    tally = arm.tally
    assert (tally.passed, tally.scored, tally.errors, tally.unjudged, tally.undone) == (1, 2, 2, 1, 1)
    assert tally.accuracy.value == 0.5
    assert (arm.against_baseline.tasks, arm.against_baseline.dropped) == (2, 4)
    assert arm.rank is None
    assert "2 errors, 1 unjudged, 1 undone" in summary.missing.en
    assert "4 dropped" in notes(summary)
    assert Summary.model_validate_json(summary.model_dump_json()) == summary


def test_an_outage_has_no_score():
    summary = measured(rows_of("C0", "eee", reason="HTTP 402"), rows_of("mine", "eee")).summary
    assert summary.finding.en == "There is no score: 0 of 6 scored."
    assert [arm.tally.accuracy for arm in summary.tracks[0].arms] == [None, None]
    assert summary.arm("guided", "C0").faults == {"HTTP 402": 3}


@pytest.mark.parametrize(
    ("floor", "plugin", "finding"),
    [
        ("f" * 8, "p" * 8, "mine helps on the guided track: 8 of 8 passed, +100 points against C0"),
        ("p" * 8, "f" * 8, "mine does harm on the guided track: 0 of 8 passed, -100 points"),
        ("f" * 5, "p" * 5, "mine is ahead on the guided track, but this run cannot rule out chance"),
        ("pf" * 4, "fp" * 4, "mine shows no gain"),
        ("pf", "ee", "No plugin can be compared with C0"),
    ],
)
def test_the_finding_claims_no_more_than_the_test(floor, plugin, finding):
    assert measured(rows_of("C0", floor), rows_of("mine", plugin)).summary.finding.en.startswith(finding)


def test_a_tie_has_no_single_leader_and_a_corrected_verdict_is_explained():
    summary = measured(rows_of("C0", "f" * 7), *(rows_of(name, "p" * 7) for name in "abc")).summary
    assert summary.finding.en.startswith("a (level with 2 others) is furthest ahead on the guided track, but among 3")
    assert "a verdict allows for all of them" in notes(summary)


def test_tracks_are_kept_apart_and_set_side_by_side():
    parts = [rows_of("C0", "f" * 9, track) for track in ("guided", "passive")]
    summary = measured(*parts, rows_of("mine", "p" * 9), rows_of("mine", "p" + "f" * 8, "passive")).summary
    assert [(track.track, track.arms[0].tally.passed) for track in summary.tracks] == [("passive", 1), ("guided", 9)]
    assert [(test.verdict, test.difference.value) for test in summary.guidance] == [("better", pytest.approx(8 / 9))]


def test_tasks_that_are_apart_stay_out_of_the_accuracy():
    kinds = {"apart": lambda i: i > 1, "category": lambda i: "adversarial" if i > 1 else "plain"}
    arm = measured(rows_of("C0", "ffpp", **kinds), rows_of("mine", "pfpf", **kinds)).summary.arm("guided", "mine")
    assert (arm.tally.scored, arm.apart.scored, arm.against_baseline.difference.value) == (2, 2, 0.5)
    assert {name: tally.passed for name, tally in arm.categories.items()} == {"plain": 1, "adversarial": 1}


def test_a_plugin_meets_only_the_baseline_of_its_own_cohort():
    early = rows_of("C0", "f" * 12), rows_of("early", "f" * 12)
    late = rows_of("C0", "p" * 12, cohort=2), rows_of("late", "p" * 12, cohort=2)
    (track,) = measured(*early, *late).summary.tracks
    tests = {arm.label: (test.second, test.difference.value) for arm in track.arms if (test := arm.against_baseline)}
    assert tests == {"early": ("C0 #1", 0), "late": ("C0 #2", 0)}
    assert track.between == ()
    assert [arm.band for arm in track.arms[:2]] == [(1, 2), (1, 2)]


def test_controls_and_plugins_that_cannot_be_trusted_have_no_rank():
    arms = [rows_of(name, "p" * 8) for name in ("ceiling", "remote", "sound")]
    infos = {"remote": {"isolated": False}, "sound": {"allow_host_version": True}}
    run = measured(rows_of("C0", "f" * 8), *arms, rows_of("broken", "e" * 8), infos=infos, left_out={"wrong-date": 3})
    ranks = [(arm.label, arm.rank) for arm in run.summary.tracks[0].arms]
    assert ranks == [("sound", 1), ("remote", None), ("broken", None), ("ceiling", None), ("C0", None)]
    assert run.summary.arm("guided", "remote").against_baseline.verdict == "unclear"
    for said in (
        "not isolated",
        "broken is not ranked: faults",
        "allowHostVersion",
        "3 tasks of the data set left out",
    ):
        assert said in notes(run.summary)


def test_a_doubted_track_is_not_ranked():
    leak = rows_of("C0", "p" + "f" * 9, flags=("recalled-without-memory",))
    summary = measured(leak, rows_of("mine", "p" * 10)).summary
    arm = summary.arm("guided", "mine")
    assert summary.invalid
    assert summary.finding.en.startswith("The comparison is invalid")
    assert (arm.rank, arm.outcomes, arm.against_baseline.verdict) == (None, None, "unclear")


def test_brackets_are_shown_and_do_not_double_the_evidence():
    brackets = rows_of("C0", "pfff", bracket="start"), rows_of("C0", "pffp", bracket="end")
    summary = measured(*brackets, rows_of("mine", "fppp")).summary
    assert {name: tally.passed for name, tally in summary.arm("guided", "C0").brackets.items()} == {
        "start": 1,
        "end": 2,
    }
    arm = summary.arm("guided", "mine")
    assert (arm.against_baseline.tasks, arm.against_baseline.difference.value) == (4, 0.375)
    assert (arm.outcomes.wins, arm.outcomes.ties, arm.outcomes.losses) == (3, 0, 1)


def test_the_ledger_counts_shared_seeding_once():
    asking, seeding = Cost(input=1000, cached=400, output=10, first_prompt=900), {"told": Cost(input=50_000, seconds=9)}
    floor = rows_of("C0", "fff", asking=Cost(first_prompt=300))
    run = measured(
        floor, rows_of("mine", "pfe", asking=asking, seeding=seeding), prices=Prices(input=2, cached=1, output=8)
    )
    ledger = run.summary.arm("guided", "mine").ledger
    assert (ledger.trials, ledger.asking.input, ledger.seeding.input, ledger.seeding.seconds) == (2, 2000, 50_000, 9)
    assert ledger.injected == 600
    assert (ledger.asking_money, ledger.seeding_money) == pytest.approx((2 * (1200 + 400 + 80) / 1e6, 0.1))


def test_means_skip_what_was_not_measured_and_codes_are_counted():
    values = [1.0, None, float("nan"), 0.0]
    mine = rows_of("mine", "pffu", metrics=lambda i: {"f1": values[i]}, cause="lost", flags=("plugin-unused",))
    summary = measured(rows_of("C0", "ffff"), mine).summary
    arm = summary.arm("guided", "mine")
    assert (arm.metrics["f1"].value, arm.metrics["f1"].trials) == (0.5, 2)
    assert (arm.causes, arm.flags) == ({"lost": 2}, {"plugin-unused": 4})
    assert "mine's own tools were never called" in notes(summary)


@pytest.mark.parametrize(("groups", "said"), [(1, "hold for that group only"), (3, "only 3 groups")])
def test_few_groups_are_pointed_out(groups, said):
    assert said in notes(measured(rows_of("C0", "pf" * 10, group=lambda i: f"g{i % groups}")).summary)


def test_showing_a_kept_summary_needs_no_scipy():
    code = "import sys, dsheval.report.summary, dsheval.report.terminal; print({'scipy', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
