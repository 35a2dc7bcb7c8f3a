import pytest
from pydantic import ValidationError

from dsheval.records.score import Cost
from dsheval.spec.ranking import Gate
from support.recorded import measured, rows_of

NO_WORSE = {"no_worse_than": "old", "margin": 0.05}


def judged(gate, *parts, **fields):
    summary = measured(*parts, gates=[Gate(**gate)], **fields).summary
    (result,) = summary.gates
    assert summary.gates_failed == (result.state != "passed")
    return result


@pytest.mark.parametrize(
    ("letters", "state"),
    [("ppppf", "passed"), ("ppphf", "failed"), *((f"pppp{mark}", "inconclusive") for mark in "eu-")],
)
def test_a_least_accuracy_never_passes_with_unscored_trials(letters, state):
    assert judged({"min_accuracy": 0.8}, rows_of("C0", "fffff"), rows_of("mine", letters)).state == state


def test_a_confident_accuracy_is_judged_on_the_bound():
    gate = {"min_accuracy": 0.8, "confident": True}
    assert judged(gate, rows_of("C0", "p" * 16)).tasks_needed == 17
    assert judged(gate, rows_of("C0", "p" * 17)).state == "passed"


@pytest.mark.parametrize(
    ("old", "new", "state", "needed"),
    [
        ("p" * 10, "p" * 10, "inconclusive", 72),
        ("p" * 72, "p" * 72, "passed", None),
        ("f" * 8, "p" * 8, "passed", None),
        ("p" * 20, "p" * 5 + "f" * 15, "failed", None),
        ("p" * 99 + "e", "p" * 100, "inconclusive", None),
    ],
)
def test_no_worse_is_judged_on_the_bound(old, new, state, needed):
    result = judged(NO_WORSE, rows_of("old", old), rows_of("new", new))
    assert (result.condition, result.state, result.tasks_needed) == ("new", state, needed)
    assert needed is None or f"about {needed} tasks are needed" in result.detail.en


@pytest.mark.parametrize(("most", "state"), [(610, "passed"), (609, "failed")])
def test_most_tokens_include_a_share_of_the_seeding(most, state):
    rows = rows_of("mine", "pp", asking=Cost(input=100, output=10), seeding={"told": Cost(input=1000)})
    assert judged({"max_tokens_per_trial": most}, rows).state == state


def test_a_gate_with_nothing_sound_to_judge_does_not_pass():
    mine, easy = rows_of("mine", "pp"), {"min_accuracy": 0}
    leak = rows_of("C0", "pp", flags=("recalled-without-memory",))
    results = [
        judged({**easy, "condition": "narrowed-away"}, mine),
        judged({**easy, "track": "passive"}, mine),
        judged(NO_WORSE, mine),
        judged(easy, mine, infos={"mine": {"isolated": False}}),
        judged(easy, leak, mine),
    ]
    assert {result.state for result in results} == {"inconclusive"}


@pytest.mark.parametrize(
    "gate",
    [
        {},
        {"minAccuracy": 80},
        {"minAccuracy": 0.5, "maxTokensPerTrial": 9},
        {"noWorseThan": "C0"},
        {"maxTokensPerTrial": 9, "confident": True},
        {"condition": "a", "noWorseThan": "a", "margin": 0.1},
    ],
)
def test_a_gate_that_says_nothing_clear_is_refused(gate):
    with pytest.raises(ValidationError):
        Gate(**gate)
