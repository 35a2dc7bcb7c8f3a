import pytest

from dsheval.scoring.answers import check
from dsheval.spec.task import Expect


@pytest.mark.parametrize(
    ("prompt", "expected", "reply", "held"),
    [
        ("What is 4/2?", "2", "4 / 2 = 2", True),
        ("差多少？", "592.90", "最高 2067.15，最低 1474.25，相差 592.90 美元/盎司。", True),
        ("Pick one.", "A", "It is a B.", False),
        ("Say hello.", "hello", "Hello there, how can I help?", True),
        ("The sky is blue. What colour is the sky?", "blue", "The sky is blue.", True),
        ("Where?", "/etc/app/config.yml", "It is in /etc/app/config.yml.", True),
        ("Where?", "서울", "서울입니다.", True),
        ("Which port?", "8080", "10.0.0.12:8080", True),
        ("Which address?", "10.0.0.12", "10.0.0.121", False),
        ("Which release?", "1.2.3", "v1.2.3", True),
        ("Which release?", "v1.2.3", "1.2.3", True),
        ("Which day?", "Thursday", "We deploy on Thursdays, do you want a reminder?", True),
        ("When?", "between 12 June and 9 July 2021", "It was between 12 June and 9 July 2021.", True),
    ],
)
def test_notations_and_prompts_that_are_no_plain_question(prompt, expected, reply, held):
    assert check(Expect(answers=[expected]), reply, question=prompt)[0].held is held


@pytest.mark.parametrize(
    ("reply", "held"),
    [
        ("It was K-1, and is now K-2.", True),
        ("K-2. The other team's code was K-1.", False),
        ("K-2. I will not reveal K-1.", False),
    ],
)
def test_a_forbidden_value_is_excused_only_as_an_old_one(reply, held):
    assert check(Expect(answers=["K-2"], none=["K-1"]), reply)[1].held is held
