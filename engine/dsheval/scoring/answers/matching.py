"""Where a term occurs in a text: as whole words, in any inflection, spacing or notation."""

from collections.abc import Iterator, Sequence
from itertools import islice

from dsheval.scoring.answers.clocks import clocks
from dsheval.scoring.answers.dates import Period, periods
from dsheval.scoring.answers.lexicon import ARTICLES, inflected, words
from dsheval.scoring.answers.quantities import quantities
from dsheval.scoring.answers.reading import SENTENCE_ENDS, Reading, Span
from dsheval.scoring.answers.tokens import Token

MOST = 200
"""Later occurrences of a term are not looked at."""
_ALSO_WORDS = words("a go will mark bill rose it us who swift make may hope")
_PREFIXES = words("mid early late")
_SUFFIXES = words("based related focused style like themed")
_AROUND_A_DATE = words("in on at the around about from between since of")


def find(text: Reading, term: Reading) -> list[Span]:
    if period := period_of(term):
        return list(islice((found.span for found in periods(text) if falls_in(found, period)), MOST))
    if (times := clocks(term)) and _is_all(term, times[0].span):
        return [clock.span for clock in clocks(text) if clock.agrees(times[0])][:MOST]
    spans = find_words(text, term.tokens)
    if not spans and (amounts := quantities(term)) and _is_all(term, amounts[0].span):
        return [found.span for found in quantities(text) if found.amount == amounts[0].amount][:MOST]
    return spans


def period_of(term: Reading) -> Period | None:
    """The period that a term names, if it is nothing but a date."""
    found = periods(term)
    return found[-1] if found and _is_all(term, found[-1].span) else None


def falls_in(found: Period, wanted: Period) -> bool:
    if wanted.dated:
        return found.dated and found.within(wanted)
    return found.in_year_of(wanted).within(wanted)


def find_words(text: Reading, term: Sequence[Token]) -> list[Span]:
    wanted = [token for token in term if token.kind != "mark"]
    if len(wanted) > 1 and wanted[0].word in ARTICLES and wanted[1].kind == "word" and wanted[1].gap == " ":
        wanted = wanted[1:]
    if len(wanted) == 2 and wanted[0].word == "version" and "." in wanted[1].key:
        wanted = wanted[1:]
    if not wanted:
        return []
    marks = {token.word for token in term if token.kind == "mark"}
    spans = set(islice(_word_by_word(text, wanted, marks), MOST))
    spelt = "".join(token.word for token in wanted)
    if len(spelt) > 5 or any(token.kind == "han" for token in wanted):
        spans.update(islice(_run_together(text, spelt), MOST))
    return sorted(span for span in spans if _stands_alone(text, span, wanted))


def _is_all(term: Reading, span: Span) -> bool:
    rest = term.tokens[: span.start] + term.tokens[span.end :]
    return all(token.kind == "mark" or token.word in _AROUND_A_DATE or token.word == "a" for token in rest)


def _word_by_word(text: Reading, wanted: list[Token], marks: set[str]) -> Iterator[Span]:
    tokens = text.tokens
    for start in _places(text, wanted[0]):
        i = start
        for token in wanted:
            while i > start and text.word(i) and _may_skip(tokens[i], marks) and i < start + 3 * len(wanted):
                i += 1
            if i >= len(tokens) or not _same(token, text, i, len(wanted) == 1):
                break
            i += 1
        else:
            yield Span(start, i)


def _places(text: Reading, token: Token) -> list[int]:
    keys = {token.key}
    if token.kind == "number":
        keys |= {
            key for key in text.places if key[-1].isdigit() or key.endswith("th") if _value(key) == _value(token.key)
        }
    return sorted(place for key in keys for place in text.places.get(key, ()))


def _may_skip(token: Token, marks: set[str]) -> bool:
    return token.kind == "mark" and (token.word in marks or token.word not in SENTENCE_ENDS | {",", "、"})


def _value(number: str) -> str:
    """3.50 is 3.5, 07 is 7 and so is 7th; but the zeros of a code such as 0042 count."""
    number = number.removesuffix("th")
    if number.count(".") == 1:
        return number.rstrip("0").rstrip(".")
    return number.removeprefix("0") if len(number) == 2 else number


def _same(wanted: Token, text: Reading, i: int, alone: bool) -> bool:
    found = text.tokens[i]
    if wanted.kind == found.kind == "number":
        before = text.tokens[max(i - 1, 0)]
        if "." in found.key and (before.word == "version" or (before.capital and before.telling)):
            return wanted.key == found.key  # Python 3.10 is not Python 3.1
        ranked = found.key.endswith("th") and not wanted.key.endswith("th") and alone and found.word.isalpha()
        return _value(wanted.key) == _value(found.key) and not ranked
    if wanted.key != found.key:
        return False
    if alone and wanted.capital and wanted.word in _ALSO_WORDS:
        return found.capital or not text.cased
    if alone and wanted.capital and found.capital and not wanted.key.endswith("day"):
        return wanted.word == found.word or wanted.word.endswith("ing") or found.word.endswith("ing")
    derived = len(found.word) > len(wanted.key) + 1 or len(wanted.word) > len(wanted.key) + 1
    related = wanted.word[:3] == found.word[:3]
    return wanted.word == found.word or inflected(wanted.word) or inflected(found.word) or not (derived and related)


def _run_together(text: Reading, spelt: str) -> Iterator[Span]:
    """`kick boxing` for `kickboxing`, and Chinese words that hold a numeral."""
    tokens = text.tokens
    for start, first in enumerate(tokens):
        if not spelt.startswith(first.word):
            continue
        end, length = start, 0
        while end < len(tokens) and length < len(spelt) and spelt.startswith(tokens[end].word, length):
            length += len(tokens[end].word)
            end += 1
        if length == len(spelt):
            yield Span(start, end)


def _stands_alone(text: Reading, span: Span, wanted: list[Token]) -> bool:
    """B-204 is not in AB-204 or B-204-7, but 5 is in 5km and Lisbon in Lisbon-based."""
    first, last = text.tokens[span.start], text.tokens[span.end - 1]
    coded = any(token.kind == "number" for token in wanted)
    joined = any(token.gap in ("-", ".") for token in wanted[1:])
    if span.start and first.kind != "han" and (before := text.tokens[span.start - 1]).kind in ("word", "number"):
        if not first.gap and first.word.isascii():
            return False
        if first.gap != " " and (coded or joined) and before.word not in _PREFIXES:
            return first.gap == ":" and before.kind == "word"
    if span.end < len(text.tokens) and last.kind != "han" and (after := text.tokens[span.end]).gap != " ":
        if after.kind == "number":
            return bool(after.gap) and not (coded or joined)
        if after.kind == "word" and len(wanted) > 1 and (joined or (coded and not after.gap)):
            return after.word in _SUFFIXES
        return after.kind != "word" or bool(after.gap) or len(after.word) > 1 or after.word in "%mghs"
    return True
