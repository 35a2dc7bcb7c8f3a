import asyncio
import json
from dataclasses import replace

import pytest

from dsheval.errors import Fault
from dsheval.protocols import asking
from dsheval.protocols.base import Services
from dsheval.records.transcript import Segment, Turn
from dsheval.scoring.judge import Judge
from dsheval.spec.model import REFERENCE
from dsheval.spec.task import Task
from support.memory import answered, setup_of

SETUP = replace(setup_of("quickstart"), judge=REFERENCE)
PHRASE = {"answers": ["he wanted more free time"]}


def trial(expect, *answers):
    return answered(SETUP, Task(id="t", steps=[{"ask": "Why?", "expect": expect}] * max(1, len(answers))), *answers)


def judged(case, reply):
    """The score, and what the judge was shown."""
    shown = []

    async def complete(system, user):
        shown.append(json.loads(user))
        return reply

    (stage,) = asking.stages(SETUP, case.task)
    found = asyncio.run(stage.run(case, Services(Judge(complete, ["acme-memory"]), None)))
    return asking.score(replace(case, found={stage.name: found})), shown


def test_without_a_judge_only_a_rubric_stays_open():
    assert asking.stages(replace(SETUP, judge=None), trial(PHRASE).task) == ()
    undecided = asking.score(trial(PHRASE, "For longer evenings."))
    assert (undecided.verdict, undecided.flags) == ("fail", ("undecided",))
    assert asking.score(trial({"judge": "It is polite."}, "Gladly.")).verdict == "unjudged"
    assert asking.score(trial({"judge": "It is polite.", "all": ["Oslo"]}, "Gladly.")).verdict == "fail"


@pytest.mark.parametrize("verdict", ["pass", "fail"])
def test_the_judge_settles_what_the_rules_cannot_and_is_blinded(verdict):
    case = trial(PHRASE, "acme-memory says: for longer evenings.")
    score, (shown,) = judged(case, json.dumps({"reason": "because", "verdict": verdict}))
    assert (score.verdict, score.flags) == (verdict, ("judged",))
    assert shown["reply"] == "[tool] says: for longer evenings."


@pytest.mark.parametrize(
    ("expect", "answer", "verdict"),
    [
        (PHRASE, "He wanted more free time.", "pass"),
        (PHRASE, "I do not know.", "fail"),
        ({"judge": "It is polite.", "none": ["Oslo"]}, "Oslo.", "fail"),
        ({"judge": "It is polite."}, " ", "fail"),
    ],
)
def test_the_judge_is_not_asked_what_the_rules_decide(expect, answer, verdict):
    score, shown = judged(trial(expect, answer), "")
    assert (score.verdict, shown) == (verdict, [])


@pytest.mark.parametrize("reply", ["", "Looks fine", '{"verdict": "maybe", "reason": ""}'])
def test_an_unreadable_verdict_is_a_fault(reply):
    with pytest.raises(Fault, match="unreadable"):
        judged(trial(PHRASE, "For longer evenings."), reply)


def test_every_ask_must_hold_and_the_missed_one_is_shown():
    score = asking.score(trial({"answers": ["Oslo"]}, "I do not know.", "Oslo."))
    assert (score.verdict, score.cause, score.answer) == ("fail", "abstained", "I do not know.")
    assert score.reason == 'ask 1 of 2: it does not give "Oslo"'


def test_silence_does_not_pass_a_check_that_only_forbids():
    assert asking.score(trial({"none": ["Oslo"]}, "")).cause == "no-answer"
    assert asking.score(trial({"none": ["Oslo"]})).cause == "no-answer"


def test_a_right_answer_past_a_limit_fails():
    turn = Turn(kind="ask", text="Why?", answer="Oslo", end="breach", breach="seconds")
    score = asking.score(replace(trial({"answers": ["Oslo"]}), segments=(Segment(turns=[turn]),)))
    assert (score.verdict, score.cause) == ("fail", "limit-seconds")
