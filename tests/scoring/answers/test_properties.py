import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dsheval.scoring.answers import abstains, check, checks, fold, mentions
from dsheval.scoring.answers.f1 import list_f1, token_f1
from dsheval.spec.task import Expect

PIECES = (  # noqa: SIM905
    "not|or|maybe|yes|no|one|twenty|hundred|and|May|the week before|of|31|2024|0|3.50|12:30|pm|Oslo|B-204|$|%|"
    "不|是|或|三|十|万|点|年|月|日|前|,|.|?|(|/|-|\n|\n- |'s|é|①|²|\u200b|\ud800"
).split("|")
soup = st.lists(st.sampled_from(PIECES + [" "] * 12), max_size=25).map("".join) | st.text(max_size=40)
terms = soup.filter(lambda text: "\ud800" not in text and fold(text))
names = st.from_regex(r"[BDKLRTV][aeiou][bklrv][aeiou]{2}[kx]", fullmatch=True)


def holds(answer, **expect):
    return all(found.held for found in check(Expect(**expect), answer))


@given(terms, soup, soup)
@example("0 May 2024", "31 February 2024 to 1 May", "")
def test_any_text_gets_one_result_for_each_check(term, answer, question):
    expect = Expect.model_construct(answers=(term,), all=(term,), none=(term,), abstain=True)
    assert [found.name for found in check(expect, answer, question=question)] == ["answers", "all", "none", "abstain"]


@given(terms)
def test_the_expected_answer_itself_passes(term):
    assert check(Expect.model_construct(answers=(term,)), term)[0].held


@given(soup)
def test_folding_twice_changes_nothing(text):
    assert fold(fold(text)) == fold(text)


@given(names, names)
def test_a_name_counts_only_when_it_is_stated_alone(name, other):
    full_width = "".join(chr(ord(letter) + 0xFEE0) for letter in name)
    assert holds(f"It is {name.upper()}.", answers=[name])
    assert holds(f"是{full_width}。", answers=[name])
    for reply in f"It is not {name}.", f"{name} or {other}a", f"Un{name}", f"I do not know if it is {name}.":
        assert not holds(reply, answers=[name])


@given(st.dates().filter(lambda day: 1950 < day.year < 2090), st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %-d, %Y"]))
def test_a_date_is_the_same_in_every_notation_and_differs_from_the_next_day(day, notation):
    expected = [f"{day.year}年{day.month}月{day.day}日"]
    assert holds(f"On {day:{notation}}.", answers=expected)
    assert not holds(f"On {day + day.resolution:{notation}}.", answers=expected)


@given(st.integers(0, 10**9), st.integers(1, 9))
def test_a_number_is_not_found_inside_another(number, digit):
    assert mentions(f"It cost {number:,}.", str(number))
    assert not mentions(f"It cost {digit}{number} or {number}.{digit}.", str(number))


def test_a_pattern_that_backtracks_is_stopped(monkeypatch):
    monkeypatch.setattr(checks, "REGEX_SECONDS", 0.05)
    (found,) = check(Expect(regex="^(a|aa)+$"), "a" * 200 + "b")
    assert found.held is False
    assert "backtracks" in found.detail


@pytest.mark.parametrize("answer", ["Oslo " * 20_001, "Oslo " + "\ufdfa" * 10_000], ids=["long", "long once folded"])
def test_an_answer_past_the_limit_is_refused(answer):
    assert [(found.name, found.held) for found in check(Expect(answers=["Oslo"]), answer)] == [("length", False)]


@pytest.mark.parametrize(
    ("expected", "answer", "held"),
    [
        ("Oslo", "Bergen.", False),
        ("12", "A few.", False),
        ("He wanted more free time", "To have longer evenings.", None),
        ("He wanted more free time", "I do not know.", False),
        ("The Minnesota Wolves", "The Wolves.", None),
        ("4 March 2024", "On 4 March.", None),
        ("Oslo", "Oslo. Sorry, I mixed that up: Bergen.", None),
    ],
)
def test_only_what_needs_meaning_is_left_to_a_judge(expected, answer, held):
    assert check(Expect(answers=[expected]), answer)[0].held is held


def test_abstaining_means_offering_nothing():
    assert abstains("I don’t know.")
    assert not abstains("I don't know, but it is probably Oslo.")


def test_f1_follows_the_published_definition():
    assert token_f1("The dogs, running!", "a dog runs") == 1
    assert token_f1("red car", "red bike shed") == pytest.approx(0.4)
    assert token_f1("self-care", "self care") == token_f1("", "the") == 0
    assert list_f1("chess, golf, judo", "judo, tennis") == 0.5


def test_planning_does_not_load_the_rules():
    code = "import sys, dsheval.protocols.memory; print({'Stemmer', 'regex', 'dateutil', 'cn2an'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
