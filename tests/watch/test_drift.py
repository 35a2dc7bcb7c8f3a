import random

import pytest

from dsheval.watch import drift as module


def marks(passed, of):
    return "+" * passed + "-" * (of - passed)


def drift(rounds, group=""):
    return module.drift(rounds, [group] * len(rounds[0]))


def test_one_round_has_nothing_to_compare_with():
    assert drift([marks(5, 5)]) is None


def test_a_collapse_is_flagged_at_once():
    found = drift([marks(10, 10), marks(0, 10)])
    assert (found.drop, found.before, found.now, found.level) == (True, 1, 0, 0.025)
    assert found.p == pytest.approx(2**-10)


def test_a_small_loss_is_flagged_only_once_it_lasts():
    rounds = [marks(20, 20)] * 10 + [marks(17, 20)] * 6
    assert [drift(rounds[:count]).drop for count in range(11, 17)] == [False] * 3 + [True] * 3


def test_a_lasting_loss_is_still_found_after_a_year():
    assert drift([marks(20, 20)] * 17_520 + [marks(16, 20)] * 10).drop


def test_a_recovery_clears_the_flag():
    assert not drift([marks(20, 20)] * 10 + [marks(0, 20)] * 10 + [marks(20, 20)] * 10).drop


def test_a_gain_is_no_drop():
    assert not drift([marks(0, 30), marks(30, 30)]).drop


def test_tasks_of_one_group_count_once():
    found = drift([marks(30, 30), marks(0, 30)], "one")
    assert (found.drop, found.p) == (False, 0.5)


def test_tasks_that_an_outage_left_unscored_are_no_loss():
    found = drift([marks(30, 30), marks(3, 3) + "?" * 27])
    assert (found.drop, found.before, found.now) == (False, 1, 1)


def test_an_unchanged_model_is_rarely_flagged_however_often_one_looks():
    dice, flagged, naive = random.Random(1), 0, 0
    for _ in range(100):
        rounds = ["".join(dice.choices("+-", k=12)) for _ in range(25)]
        looks = [drift(rounds[:count]) for count in range(2, 26)]
        flagged += any(look.drop for look in looks)
        naive += any(look.p <= 0.05 for look in looks)
    assert flagged <= 5 < naive
