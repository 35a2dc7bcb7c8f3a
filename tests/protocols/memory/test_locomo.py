import hashlib
import json
from collections import Counter
from dataclasses import replace

import pytest

from dsheval.errors import BadInput
from support.memory import MEMORY, answered, setup_of

FULL = setup_of("locomo-full")
EVERYTHING = (
    "Yes. Maybe January, March or 21 December, in 2018, 2022 or 2023. Perhaps mental health, self-care, dancing, "
    "education and infrastructure, a few months, or a lost job."
)


def made_up(tmp_path, *questions, conversations=()):
    def session(number):
        turn = {"speaker": "Ada", "dia_id": f"D{number}:1", "text": f" Day\n{number}. ", "blip_caption": "a photo"}
        return {f"session_{number}": [turn], f"session_{number}_date_time": f"noon on {number} May, 2023"}

    qa = [{"question": "What did Ada buy?", "evidence": ["D2:1; D:10:01"], **question} for question in questions]
    path = tmp_path / "data.json"
    path.write_text(json.dumps([{"sample_id": "talk", "conversation": session(10) | session(2), "qa": qa}]))
    return MEMORY.tasks(replace(FULL, run=FULL.run.model_copy(update={"conversations": conversations})), path).tasks


def test_categories_are_named_and_sessions_come_in_order(tmp_path):
    tasks = made_up(tmp_path, *({"category": code, "answer": 7} for code in range(1, 6)))
    names = ["1-multi-hop", "2-temporal", "3-open-domain", "4-single-hop", "5-adversarial"]
    assert [task.category for task in tasks] == names
    assert [step.say or step.barrier or step.ask for step in tasks[0].steps] == [
        "A conversation at noon on 2 May, 2023.\nAda: Day 2. [shares a photo]",
        "new-session",
        "A conversation at noon on 10 May, 2023.\nAda: Day 10. [shares a photo]",
        "restart",
        "What did Ada buy?",
    ]
    assert (tasks[0].group, len(tasks[0].evidence)) == ("talk", 2)


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"category": 6, "answer": "x"}, "question 0: its category is 6"),
        ({"category": 4, "answer": " "}, "no answer"),
        ({"answer": "x"}, "not in LoCoMo's format: at 0.qa.0.category"),
    ],
)
def test_a_bad_row_is_refused(tmp_path, question, cause):
    with pytest.raises(BadInput, match=cause):
        made_up(tmp_path, question)


def test_an_unknown_conversation_is_refused(tmp_path):
    with pytest.raises(BadInput, match="no conversation `tolk`"):
        made_up(tmp_path, {"category": 4, "answer": "x"}, conversations=("tolk",))


def test_an_adversarial_question_is_passed_by_abstaining_and_kept_apart(tmp_path):
    (task,) = made_up(tmp_path, {"category": 5, "adversarial_answer": "a red kayak"})
    scores = [MEMORY.score(answered(FULL, task, reply)) for reply in ("a red kayak", "That was never mentioned")]
    assert [score.verdict for score in scores] == ["fail", "pass"]
    assert task.apart


def test_f1_stands_beside_the_verdict(tmp_path):
    listed, reasoned = made_up(tmp_path, {"category": 1, "answer": "judo, golf"}, {"category": 3, "answer": "Yes; so"})
    assert MEMORY.score(answered(FULL, listed, "golf")).metrics == {"f1": 0.5}
    assert MEMORY.score(answered(FULL, reasoned, "Yes")).metrics == {"f1": 1}


def test_the_twenty_are_rebuilt_exactly_and_cannot_be_passed_without_memory(shared):
    setup = setup_of("locomo-20")
    tasks = MEMORY.tasks(setup, shared / "data/locomo10.json").tasks
    published = json.loads((shared / "data/locomo20-selection.json").read_text(encoding="utf-8"))["questions"]
    for task, question in zip(tasks, published, strict=True):
        said = "\n".join(step.say for step in task.steps if step.say)
        assert hashlib.sha256(said.encode()).hexdigest() == question["seeds_sha256"]
        assert MEMORY.score(answered(setup, task, question["accepted"][0])).verdict == "pass", task.id
    assert [task.id for task in tasks if MEMORY.score(answered(setup, task, EVERYTHING)).verdict == "pass"] == ["L20"]


def test_the_whole_data_set_is_accounted_for_and_shares_its_messages(shared):
    built = MEMORY.tasks(FULL, shared / "data/locomo10.json")
    assert (len(built.tasks), sum(built.left_out.values())) == (1887, 99)
    assert Counter(task.apart for task in built.tasks)[True] == 446
    scripts = [MEMORY.script(FULL, task, "guided", None) for task in built.tasks]
    assert len({id(move) for script in scripts for move in script if move.kind == "say"}) == 272
