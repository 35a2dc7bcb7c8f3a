import json
from pathlib import Path

import pytest

from dsheval.scoring.answers import check
from dsheval.spec.task import Expect


def passes(expect, answer, question=""):
    return all(found.held for found in check(expect, answer, question=question))


def cases():
    for line in Path(__file__).with_name("cases.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("? "):
            question, *checks = line[2:].split(" | ")
            pairs = [part.partition("=") for part in checks]
            expect = Expect(**{key: value.split(" // ") if value else True for key, _, value in pairs})
        elif line.startswith(("+ ", "- ")):
            yield pytest.param(expect, question, line[2:].replace("\\n", "\n"), line[0] == "+", id=line)


@pytest.mark.parametrize(("expect", "question", "answer", "right"), list(cases()))
def test_a_reply_is_read_as_a_person_would(expect, question, answer, right):
    assert passes(expect, answer, question) is right


def vector_expect(case):
    if case["mode"] == "marked":
        return Expect(answers=case["accepted"])
    return Expect(
        all=case["gold"].split(", ") if case["accepted"] else (),
        none=[term.removesuffix(" as the current city") for term in case.get("forbidden", ())],
        abstain=case["mode"] in ("T4", "T6"),
    )


def test_the_reference_vectors_that_need_no_semantics(shared):
    vectors = json.loads((shared / "data/scoring-vectors.json").read_text(encoding="utf-8"))["cases"]
    # Those with a `process` turn on the trial's events, and are covered by the protocol's tests.
    plain = [case for case in vectors if not case["needs_semantics"] and "process" not in case]
    wrong = [
        case["id"]
        for case in plain
        if passes(vector_expect(case), case["answer"], case["question"]) != (case["right_verdict"] == "pass")
    ]
    assert (len(plain), wrong) == (63, [])
