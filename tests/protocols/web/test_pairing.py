from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.protocols.web.pairing import CORE, drift, search_outcome, uplift
from dsheval.records.score import Row


def row(verdict="partial", cause="", level=0.8, fabricated=0, task="t", **more):
    metrics = dict.fromkeys(CORE, level) | {"fabricated": fabricated}
    return Row(condition="C0", track="default", task=task, verdict=verdict, cause=cause, metrics=metrics, **more)


def doubts(ends):
    rows = [row(task=str(n), bracket="start", measured=1) for n in range(12)]
    rows += [row(task=str(n), bracket="end", **ends.get(n, {})) for n in range(12)]
    return drift(SimpleNamespace(trials=rows), rows)


def test_citing_nothing_does_not_beat_a_baseline_that_once_fabricated():
    baseline = [row("fail", "fabricated-citation", fabricated=1), row("partial")]
    assert search_outcome(row("fail", "no-retrieval", None), baseline) == "loss"


@pytest.mark.parametrize(("own", "theirs", "wanted"), [(0.85, 0.8, "win"), (0.75, 0.7, "win"), (0.84, 0.8, "tie")])
def test_the_search_margin_is_exact(own, theirs, wanted):
    assert search_outcome(row(level=own), [row(level=theirs)]) == wanted


@pytest.mark.parametrize(("own", "theirs"), [(0.7, 0.5), (1.0, 0.8), (0.8, 0.6)])
def test_the_uplift_margin_is_exact(own, theirs):
    assert uplift(row(level=own), [row(level=theirs)]) == "win"


@pytest.mark.parametrize("compare", [search_outcome, uplift])
def test_what_was_not_scored_is_not_compared(compare):
    assert [compare(row("error"), [row()]), compare(row(), [row("unjudged")]), compare(row(), [])] == [None] * 3
    assert compare(row("pass"), [row("error"), row()]) == "win"


ROWS = st.builds(
    row, st.sampled_from(["pass", "partial", "fail"]), level=st.none() | st.floats(0, 1), fabricated=st.integers(0, 2)
)


@given(ROWS, ROWS, st.sampled_from([search_outcome, uplift]))
def test_a_win_for_one_is_a_loss_for_the_other(one, other, compare):
    assert {compare(one, [other]), compare(other, [one])} in ({"tie"}, {"win", "loss"})


def test_drift():
    assert doubts({n: {"verdict": "pass"} for n in range(3)}) == []
    assert "verdict changed on 4 of 12" in doubts({n: {"verdict": "pass"} for n in range(4)})[0]
    assert doubts({n: {"level": 0.65} for n in range(12)}) == []
    assert "claim-support moved by 0.16" in doubts({n: {"level": 0.64} for n in range(12)})[0]
    assert "48 hours" in doubts({0: {"measured": 49 * 3600}})[0]


def test_two_errors_of_the_judge_do_not_void_a_batch_and_three_do():
    assert doubts({n: {"verdict": "error"} for n in range(2)}) == []
    assert "only 9 of 12" in doubts({n: {"verdict": "error"} for n in range(3)})[0]
