"""Rules that decide whether a reply gives the expected answer, in English and Chinese.

Planning imports this module, so the rules themselves are imported on use.
"""

from typing import TYPE_CHECKING

from dsheval.scoring.answers.folding import fold

if TYPE_CHECKING:
    from dsheval.records.score import Check
    from dsheval.spec.task import Expect

__all__ = ["VERSION", "abstains", "check", "fold", "mentions"]

VERSION = 8
"""Raise it whenever a rule would decide a case differently."""


def check(expect: "Expect", answer: str, *, question: str = "") -> "tuple[Check, ...]":
    """The checks `answers`, `all`, `none`, `abstain` and `regex`. `held` is None where only a judge could tell."""
    from dsheval.scoring.answers import checks

    return checks.check(expect, answer, question)


def mentions(text: str, term: str) -> bool:
    """The term occurs as whole words, whatever the text says of it."""
    from dsheval.scoring.answers import checks

    return checks.mentions(text, term)


def abstains(text: str) -> bool:
    """The text says that it does not know, and offers no answer."""
    from dsheval.scoring.answers import checks

    return checks.abstention(text, "").held is True
