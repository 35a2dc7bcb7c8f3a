"""A text prepared for the rules: its tokens, and one line of them for patterns to search."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import NamedTuple

from dsheval.scoring.answers.numbers import with_numbers
from dsheval.scoring.answers.tokens import Token, tokenize

REACH = 48
"""No rule looks further than so many tokens from a match, which keeps the time linear."""
SENTENCE_ENDS = frozenset(".!?;\n")
CLAUSE_BREAK = re.compile(
    r"[,:()]|(?<!\S)-(?!\S)|\b(?:but|however|though|although|because|since|so|yet|while|whereas|and)\b"
    r"|但是?|而[是要在]|不过|可是|却|因为|所以"
)


class Span(NamedTuple):
    start: int
    end: int


class Reading:
    def __init__(self, text: str) -> None:
        self.tokens = tokens = with_numbers(list(tokenize(text)))
        self._starts: list[int] = []
        parts, length = [], 0
        for i, token in enumerate(tokens):
            previous = tokens[i - 1].kind if i else ""
            gap = "" if token.kind == previous == "han" or not i else token.gap or " "
            parts.append(gap + (token.key if token.kind == "number" else token.word))
            self._starts.append(length + len(gap))
            length += len(parts[-1])
        self._starts.append(length)
        self.line = "".join(parts)

    @cached_property
    def places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for i, token in enumerate(self.tokens):
            places[token.key].append(i)
        return dict(places)

    @cached_property
    def keys(self) -> frozenset[str]:
        return keys_of(self.tokens)

    @cached_property
    def cased(self) -> bool:
        return any(token.capital for token in self.tokens)

    def span_of(self, start: int, end: int) -> Span:
        """The tokens that begin within a stretch of `line`."""
        return Span(bisect_left(self._starts, start), bisect_left(self._starts, end))

    def text(self, start: int, end: int) -> str:
        last = len(self.tokens)
        return self.line[self._starts[min(max(start, 0), last)] : self._starts[min(max(end, 0), last)]].strip(" ")

    def sentence(self, span: Span) -> Span:
        """The sentence around a span, without the mark that ends it."""
        start, end = span
        while start > max(0, span.start - REACH) and self.tokens[start - 1].word not in SENTENCE_ENDS:
            start -= 1
        while end < min(len(self.tokens), span.end + REACH) and self.tokens[end].word not in SENTENCE_ENDS:
            end += 1
        return Span(start, end)

    def word(self, i: int) -> str:
        return self.tokens[i].word if 0 <= i < len(self.tokens) else ""


def keys_of(tokens: list[Token]) -> frozenset[str]:
    return frozenset(token.key for token in tokens if token.telling)


@lru_cache(maxsize=32)
def read(text: str) -> Reading:
    return Reading(text)
