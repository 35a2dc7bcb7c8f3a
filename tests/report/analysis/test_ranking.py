from hypothesis import given
from hypothesis import strategies as st

from dsheval.report.analysis.ranking import order
from dsheval.spec.ranking import RankKey
from support.recorded import measured, rows_of


def ranks(*parts, keys=()):
    (track,) = measured(*parts, ranking=[RankKey(**key) for key in keys]).summary.tracks
    return {arm.label: arm.rank for arm in track.arms if arm.rank}


def test_plugins_that_cannot_be_told_apart_share_a_band():
    scores = {"C0": 0, "weak": 10, "good": 38, "best": 40}
    (track,) = measured(*(rows_of(name, ("p" * n).ljust(40, "f")) for name, n in scores.items())).summary.tracks
    bands = [(arm.label, arm.rank, arm.band) for arm in track.arms]
    assert bands == [("best", 1, (1, 2)), ("good", 2, (1, 2)), ("weak", 3, (3, 3)), ("C0", None, None)]


def test_a_full_tie_shares_a_rank_and_names_break_none():
    assert ranks(rows_of("b", "pf"), rows_of("a", "fp"), rows_of("c", "ff")) == {"b": 1, "a": 1, "c": 3}


def test_unjudged_answers_do_not_raise_a_rank():
    assert ranks(rows_of("hedger", "puuu"), rows_of("honest", "pppf")) == {"honest": 1, "hedger": 2}


def test_a_later_key_breaks_a_tie_by_category():
    kind = {"category": lambda i: "multi-hop" if i else "plain"}
    keys = [{"metric": "pass"}, {"metric": "pass", "categories": ["multi-hop"]}]
    assert ranks(rows_of("a", "pf", **kind), rows_of("b", "fp", **kind), keys=keys) == {"b": 1, "a": 2}


def test_a_missed_hurdle_sinks_a_plugin():
    keys = [{"metric": "fabricated", "at_most": 0}, {"metric": "scored", "at_least": 0.8}, {"metric": "pass"}]
    honest = {"metrics": {"fabricated": 0}}
    arms = rows_of("liar", "pp", metrics={"fabricated": 1}), rows_of("vague", "pu", **honest)
    assert ranks(*arms, rows_of("poor", "ff", **honest), keys=keys) == {"poor": 1, "vague": 2, "liar": 3}


def test_outcomes_against_the_baseline_can_rank():
    arms = rows_of("C0", "ppff"), rows_of("risky", "ffpp"), rows_of("safe", "pppf")
    assert ranks(*arms, keys=[{"metric": "win"}]) == {"risky": 1, "safe": 2}
    assert ranks(*arms, keys=[{"metric": "net-wins"}]) == {"safe": 1, "risky": 2}


def test_rounding_decides_nothing_and_a_missing_value_comes_last():
    keys = [RankKey(metric="grade"), RankKey(metric="seconds", prefer="low")]
    values = {"none": (None, 1), "slow": (0.8 - 0.6, 9), "quick": (0.7 - 0.5, 2), "untimed": (0.2, None)}
    assert list(order(keys, values)) == ["quick", "slow", "untimed", "none"]


@given(st.lists(st.tuples(*[st.none() | st.floats(0, 1)] * 2), min_size=1, max_size=6))
def test_the_order_of_entry_does_not_matter(values):
    keys, named = [RankKey(metric="a", tolerance=0.1), RankKey(metric="b")], list(enumerate(values))
    assert order(keys, dict(named)) == order(keys, dict(reversed(named)))


def test_how_far_one_grade_moves_the_order():
    graded = rows_of("a", "pp", metrics={"grade": 1.0}), rows_of("b", "pp", metrics=lambda i: {"grade": 1 - i / 4})
    keys = [RankKey(metric="pass"), RankKey(metric="grade", step=0.25)]
    moves = measured(*graded, ranking=keys).summary.tracks[0].sensitivity
    # a: 2 verdicts and 2 grades can fall, and each matters. b: 2 verdicts, 2 falls and the 1 rise, which ties.
    assert (moves.changes, moves.reordering, moves.furthest) == (9, 5, 1)
    assert measured(rows_of("a", "pppp"), rows_of("b", "ffff")).summary.tracks[0].sensitivity.reordering == 0
