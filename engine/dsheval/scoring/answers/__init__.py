"""Rules that decide whether a reply gives the expected answer, in English and Chinese."""

import re

from dsheval.records.score import Check
from dsheval.scoring.answers.folding import fold
from dsheval.spec.task import Expect

__all__ = ["VERSION", "abstains", "check", "fold", "mentions"]

VERSION = 1


def mentions(text: str, term: str) -> bool:
    return re.search(rf"(?<![a-z0-9]){re.escape(fold(term))}s?(?![a-z0-9])", fold(text)) is not None


def abstains(text: str) -> bool:
    return re.search(r"(do not|don't) know|不知道", fold(text)) is not None


def check(expect: Expect, answer: str, *, question: str = "") -> tuple[Check, ...]:
    checks = [Check(name="all", held=mentions(answer, term), detail=term) for term in expect.all]
    checks += [Check(name="none", held=not mentions(answer, term), detail=term) for term in expect.none]
    if expect.answers:
        checks.append(Check(name="answers", held=any(mentions(answer, term) for term in expect.answers)))
    if expect.abstain:
        checks.append(Check(name="abstain", held=abstains(answer)))
    if expect.regex:
        checks.append(Check(name="regex", held=re.search(expect.regex, answer) is not None))
    return tuple(checks)
