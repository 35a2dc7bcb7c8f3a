"""Token F1 as LoCoMo's authors define it."""

import re
import string
from collections import Counter
from statistics import fmean

import Stemmer

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_stems = Stemmer.Stemmer("porter").stemWords


def token_f1(reply: str, gold: str) -> float:
    ours, theirs = _bag(reply), _bag(gold)
    shared = (ours & theirs).total()
    return 2 * shared / (ours.total() + theirs.total()) if shared else 0.0


def list_f1(reply: str, gold: str) -> float:
    """Each item of the gold answer takes its best match among the reply's items."""
    return fmean(max(token_f1(given, wanted) for given in reply.split(",")) for wanted in gold.split(","))


def _bag(text: str) -> Counter[str]:
    return Counter(_stems(re.sub(r"\b(a|an|the|and)\b", " ", text.lower().translate(_PUNCTUATION)).split()))
