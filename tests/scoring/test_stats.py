import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, binomtest, multinomial

from dsheval.scoring import stats
from dsheval.scoring.stats import Observation


def pairs(ahead, behind, level):
    return stats.sample_of([Observation(value) for value in [1] * ahead + [-1] * behind + [0] * level])


@pytest.mark.parametrize(("passes", "tasks"), [(0, 1), (0, 20), (15, 20), (20, 20), (731, 1540)])
def test_independent_tasks_get_the_exact_binomial_interval(passes, tasks):
    exact = binomtest(passes, tasks).proportion_ci()
    assert stats.rate_interval(pairs(passes, 0, tasks - passes)) == pytest.approx(tuple(exact))


@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 200))
def test_the_paired_test_is_exact_and_agrees_with_its_interval(ahead, behind, level):
    sample = pairs(ahead, behind, level)
    p, (low, high) = stats.p_value(sample), stats.difference_interval(sample)
    assert p == pytest.approx(binomtest(ahead, ahead + behind).pvalue if ahead + behind else 1)
    assert (p < stats.ALPHA) == (not low <= 0 <= high)
    assert stats.difference_interval(pairs(behind, ahead, level)) == pytest.approx((-high, -low))


def test_the_paired_interval_covers_the_truth_in_every_small_run():
    tables = [(up, down, 12 - up - down) for up in range(13) for down in range(13 - up)]
    intervals = [stats.difference_interval(pairs(*table)) for table in tables]
    for up, down in [(0, 0.2), (0.05, 0.05), (0.3, 0.1), (0.5, 0.5), (0.9, 0), (0.6, 0.3)]:
        chances = multinomial.pmf(tables, 12, [up, down, 1 - up - down])
        assert sum(chance for chance, (a, b) in zip(chances, intervals, strict=True) if a <= up - down <= b) >= 0.95


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(-3, 3), st.sampled_from(["", "a", "b", "c"])), min_size=1, max_size=25))
def test_any_sample_has_ordered_bounds(tasks):
    sample = stats.sample_of([Observation(net / 3, 3, group) for net, group in tasks])
    low, high = stats.difference_interval(sample)
    assert -1 <= low <= sample.mean <= high <= 1
    assert 0 <= stats.p_value(sample) <= 1
    rates = stats.sample_of([Observation(abs(net) / 3, 3, group) for net, group in tasks])
    low, high = stats.rate_interval(rates)
    assert 0 <= low <= rates.mean <= high <= 1


def test_repeats_that_always_agree_add_nothing_and_those_that_vary_do():
    assert stats.sample_of([Observation(i % 2, 10) for i in range(20)]).size == 20
    assert stats.sample_of([Observation(1, 10)] * 4).size == 4
    assert 100 < stats.sample_of([Observation(0.4 + i % 2 / 5, 10) for i in range(20)]).size <= 200


def test_groups_that_pass_or_fail_as_one_count_as_one_task_each():
    assert stats.sample_of([Observation(i % 2, 1, f"g{i % 10}") for i in range(500)]).size < 10


def test_a_single_group_falls_back_on_its_tasks():
    assert stats.sample_of([Observation(i % 2, 1, "only") for i in range(50)]).size == 50


@pytest.mark.parametrize("sizes", [[100] * 2, [60] * 3, [40] * 5, [20] * 10, [150, 20, 10, 5, 5, 5, 5]])
def test_luck_in_whole_groups_is_not_taken_for_an_effect(sizes):
    draw, runs, alarms = random.Random(1), 500, 0
    for _ in range(runs):
        tasks = []
        for group, size in enumerate(sizes):
            first, second = draw.betavariate(2, 2), draw.betavariate(2, 2)
            tasks += [
                Observation((draw.random() < first) - (draw.random() < second), 1, f"{group}") for _ in range(size)
            ]
        alarms += stats.p_value(stats.sample_of(tasks)) < stats.ALPHA
    assert alarms / runs <= 0.05


def test_holm_with_equal_weights_is_the_textbook_one():
    assert stats.holm([0.01, 0.04, 0.03, 0.005], [1] * 4) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_rejected_test_passes_its_weight_on():
    assert stats.holm([0.001, 0.001, 0.04], [0.5, 0.5, 1]) == pytest.approx([0.004, 0.004, 0.04])


def test_the_detectable_effect_is_found_about_four_times_in_five():
    gap = stats.detectable(pairs(30, 0, 70))
    power = sum(binom.pmf(k, 100, gap) for k in range(101) if stats.p_value(pairs(k, 0, 100 - k)) < stats.ALPHA)
    assert 0.8 <= power < 0.93
    assert stats.detectable(pairs(5, 0, 0)) is None
    assert stats.detectable(pairs(6, 0, 0)) is not None


def test_the_tasks_needed_are_just_enough():
    needed = stats.tasks_needed(pairs(0, 0, 10), stats.difference_interval, -0.05)
    assert needed == 72
    assert stats.difference_interval(pairs(0, 0, 71))[0] < -0.05 <= stats.difference_interval(pairs(0, 0, 72))[0]
    assert stats.tasks_needed(pairs(0, 0, 10), stats.difference_interval, 0) is None
