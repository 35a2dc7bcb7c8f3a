"""Numbers in words, in Chinese numerals and with a scale, each made one token of plain digits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import groupby

from dsheval.scoring.answers.lexicon import words
from dsheval.scoring.answers.tokens import Token

_LONGEST = 16
_ENGLISH = re.compile(
    r"zero|one|two|three|five|eight|nine|ten(th)?|eleven(th)?|twelve|first|second|third|fifth|eighth|ninth|twelfth"
    r"|(four|six|seven)(th)?|(thir|four|fif|six|seven|eigh|nine)teen(th)?"
    r"|(twen|thir|for|fif|six|seven|eigh|nine)t(y|ieth)|(hundred|thousand|million|billion)(th)?"
)
_SCALES = {"k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9, "千": 10**3, "万": 10**4, "亿": 10**8}
_BEFORE_PRONOUN = words("no the this that which any some every each new old another last")
_NUMERALS = frozenset("零〇一二两三四五六七八九十百千万亿")
_MEASURES = frozenset(
    "个只次年月日号天周岁点分秒元块本条辆位名人件台张杯家门种层楼米公小星斤克匹头间座把双场份倍届期口套支首部项度"
)


def with_numbers(tokens: Sequence[Token]) -> list[Token]:
    return list(_signed(_scaled(list(_chinese(list(_english(tokens)))))))


def _signed(tokens: Iterable[Token]) -> Iterator[Token]:
    negative = False
    for token in tokens:
        yield token._replace(key=f"-{token.key}") if negative and token.kind == "number" else token
        negative = token.word in ("minus", "负")


def _english(tokens: Sequence[Token]) -> Iterator[Token]:
    i = 0
    while i < len(tokens):
        token, before = tokens[i], tokens[i - 1] if i else None
        end = _end_of_words(tokens, i)
        pronoun = token.word == "one" and end == i + 1
        pronoun &= bool(before and before.word in _BEFORE_PRONOUN) or _word_at(tokens, end) == "of"
        scale = token.word in _SCALES and before is not None and before.kind == "number"
        if token.word in ("twice", "dozen"):
            yield token._replace(kind="number", key="2" if token.word == "twice" else "12")
        elif end == i or pronoun or scale:
            yield token
        else:
            spelt = " ".join(part.word for part in tokens[i:end])
            for value in _from_english(spelt):
                word = spelt.replace(" ", "") if len(_from_english(spelt)) == 1 else value
                yield token._replace(kind="number" if value[0].isdigit() else "word", word=word, key=value)
            i = end - 1
        i += 1


def _word_at(tokens: Sequence[Token], i: int) -> str:
    return tokens[i].word if i < len(tokens) else ""


def _end_of_words(tokens: Sequence[Token], start: int) -> int:
    end = start
    while end < start + _LONGEST:
        joined = end > start and _word_at(tokens, end) in ("and", "point")
        if not _ENGLISH.fullmatch(_word_at(tokens, end + joined)):
            break
        end += 1 + joined
    return end


@lru_cache(maxsize=1024)
def _from_english(spelt: str) -> tuple[str, ...]:
    from text_to_num import alpha2digit

    digits = re.sub(r"(?<=\d)(st|nd|rd)\b", "th", alpha2digit(spelt, "en", 0))
    return tuple(re.sub(r"^(19|20) (\d\d)$", r"\1\2", digits).split())


def _chinese(tokens: Sequence[Token]) -> Iterator[Token]:
    """Numerals count only where they stand as a number, and not inside a word such as 一起 or 三亚."""
    runs = [list(run) for _, run in groupby(tokens, lambda token: token.word in _NUMERALS)]
    for i, run in enumerate(runs):
        spelt = "".join(token.word for token in run[:_LONGEST])
        after = runs[i + 1][0] if i + 1 < len(runs) else None
        counts = len(run) > 1 or after is None or after.kind != "han" or after.word in _MEASURES
        if spelt[0] in _NUMERALS and spelt[0] not in "百千万亿" and counts and len(run) <= _LONGEST:
            value = _from_chinese(spelt)
            yield from [Token("number", spelt, value)] if value else run
        else:
            yield from run


@lru_cache(maxsize=1024)
def _from_chinese(spelt: str) -> str:
    from cn2an import cn2an

    try:
        return str(int(cn2an(spelt, "smart")))
    except (ValueError, KeyError, IndexError):
        return ""


def _scaled(tokens: Sequence[Token]) -> Iterator[Token]:
    """Joins a number to its scale or its ordinal ending."""
    skip = False
    for i, token in enumerate(tokens):
        after = tokens[i + 1] if i + 1 < len(tokens) else token
        if skip:
            skip = False
        elif token.kind != "number" or not re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,9})?", token.key):
            yield token
        elif after.word in ("st", "nd", "rd", "th") and not after.gap:
            skip = True
            yield token._replace(word=token.word + after.word, key=token.key + "th")
        elif (
            after.word in _SCALES
            and not (after.word == "k" and after.gap)
            and _word_at(tokens, i + 2) not in ("克", "米")
        ):
            skip = True
            value = (Decimal(token.key) * _SCALES[after.word]).normalize()
            yield token._replace(word=token.word + after.word, key=f"{value:f}")
        else:
            yield token
