"""Seeded simulations of whole runs: C0 and two plugins on 200 questions."""

import random

import pytest
from scipy.stats import binom

from dsheval.records.manifest import ConditionInfo
from dsheval.report.analysis.arms import Trials
from dsheval.report.analysis.comparisons import tested as compare_all
from dsheval.scoring.stats import Observation
from support.recorded import measured, rows_of

RUNS = 300
ONE_IN_TWENTY = binom.ppf(0.95, RUNS, 0.05)  # within sampling error
QUESTIONS = 200


def simulate(draw, rates, groups=0, luck=0.0, repeats=1):
    """Questions differ in difficulty, and each arm has its own luck with each group, or question if repeated."""
    ease = [draw.uniform(-0.15, 0.15) for _ in range(QUESTIONS)]
    arms = []
    for name, rate in zip(("C0", "a", "b"), rates, strict=True):
        lucks = [draw.gauss(0, luck) for _ in range(groups or QUESTIONS)]
        arm = Trials(ConditionInfo(name=name, role="plugin", tracks=()), 1, name)
        arm.passes = {}
        for i in range(QUESTIONS):
            passes = sum(draw.random() < rate + ease[i] + lucks[i % len(lucks)] for _ in range(repeats))
            arm.passes[i] = Observation(passes / repeats, repeats, f"g{i % groups}" if groups else "")
        arms.append(arm)
    floor, a, b = arms
    return [test.verdict for test in compare_all([(a, floor), (b, floor)], [(a, b)])]


DESIGNS = [{}, {"groups": 10, "luck": 0.15}, {"groups": 4, "luck": 0.15}, {"repeats": 3, "luck": 0.3}]


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_equal_plugins_are_told_apart_in_at_most_one_run_in_twenty(design):
    draw = random.Random(1)
    assert sum(simulate(draw, (0.05, 0.6, 0.6), **design)[-1] != "unclear" for _ in range(RUNS)) <= ONE_IN_TWENTY


def test_with_no_effect_at_all_any_claim_is_as_rare():
    draw = random.Random(2)
    assert sum(set(simulate(draw, (0.5, 0.5, 0.5))) != {"unclear"} for _ in range(RUNS)) <= ONE_IN_TWENTY


@pytest.mark.parametrize("design", [{}, {"groups": 10, "luck": 0.03}], ids=str)
def test_a_gap_of_twenty_points_is_found_in_four_runs_in_five(design):
    draw = random.Random(3)
    assert sum(simulate(draw, (0.05, 0.7, 0.5), **design)[-1] == "better" for _ in range(RUNS)) >= 0.8 * RUNS


def test_a_lone_significant_result_among_many_is_not_claimed():
    floor, lucky = rows_of("C0", "f" * 20), rows_of("lucky", "p" * 6 + "f" * 14)
    assert measured(floor, lucky).summary.arm("guided", "lucky").against_baseline.verdict == "better"
    crowd = measured(floor, lucky, *(rows_of(f"idle-{i}", "f" * 20) for i in range(5))).summary
    assert crowd.arm("guided", "lucky").against_baseline.verdict == "unclear"
