"""Text as words, numbers, Chinese characters and punctuation."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from dsheval.scoring.answers.folding import HAN, plain
from dsheval.scoring.answers.lexicon import FUNCTION_WORDS, WEEKDAYS, stem, words

Kind = Literal["word", "number", "han", "mark"]


class Token(NamedTuple):
    kind: Kind
    word: str  # folded, as it was spelt
    key: str  # a word's stem, or a number in plain digits
    gap: str = " "  # "" if it touches the token before, the joining character if one joins them, or else a space
    capital: bool = False

    @property
    def telling(self) -> bool:
        return self.kind != "mark" and self.word not in FUNCTION_WORDS


_SHORT = "mr|mrs|ms|dr|st|mt|prof|vs|approx|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
_CURRENCY = r"[$€£¥]|\b(?:USD|EUR|GBP|RMB|CNY)"
_DAYS = {day[:3]: day for day in WEEKDAYS} | dict(zip("一二三四五六日天", (*WEEKDAYS, "sunday"), strict=True))
_REWRITES: tuple[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]], ...] = tuple(
    (re.compile(pattern, re.M), replacement)
    for pattern, replacement in (
        (r"\r\n?", "\n"),
        (r"(?i)\b(?:can't|cannot)\b", "can not"),
        (r"(?i)\bwon't\b", "will not"),
        (r"(?i)\b(do|does|did|is|was|are|were|has|have|had|could|would|should)n'?t\b", r"\1 not"),
        (r"(?i)\b(it|that|he|she|there|what|who)'s\b", r"\1 is"),
        (r"(?i)(?<=\w)'(?:s|m|d|re|ve|ll)\b", ""),
        (r"(?i)(?<![a-z])([ap])\.m\b\.?", r"\1m"),
        (rf"(?i)\b({_SHORT})\.(?= )", r"\1"),
        (r"(?i)\bno\. ?(?=\d)", "number "),
        (r"(?i)\be\.g\.", "for example"),
        (r"(?i)\bv(?=\d{1,4}\.\d)", "version "),
        (r"(?<![\w.,:-])(?<!\d )\d{1,3}(?: \d{3}){1,4}(?![\w-]| \d)", lambda number: number[0].replace(" ", ",")),
        (r"(?<=\d):(?=\d{3})", " "),
        (r"(?<![\w.-])(\d{1,3}(?:\.\d{1,3})?)(M|bn)\b", lambda n: f"{n[1]} {'m' if n[2] == 'M' else 'b'}illion"),
        (r"(?<=[a-z] )'(?=[0-3]\d\b(?!'))", "20"),
        (r"~~([^~\n]{1,80})~~", r"(no longer \1)"),
        (r"\b(Mon|Tue|Wed|Thu|Fri|Sat)(?:s|rs?)?\b(?!-| (?!at |or )[a-z])", lambda day: _DAYS[day[1].lower()].title()),
        (r"(?i)\bper cent\b", "%"),
        (r"零下(?=[\d一二两三四五六七八九十])", "负"),
        (r"百分之([\d.零一二两三四五六七八九十百]{1,8})", r"\1%"),
        (r"(?:周|星期|礼拜)([一二三四五六日天])(?!次|小时|天(?!气))", lambda day: f" {_DAYS[day[1]]} "),
        (r"\b([A-Z])\.(?=[A-Z]\.)", r"\1 "),
        (r"(?<=\b[A-Z] [A-Z])\.", ""),
        (r"(?<=[a-z] [A-Z])\.(?= [A-Z][a-z]{3})", ""),
        (r"\n[ \t]{0,8}(?:[-*+•]|\d{1,2}[.)])[ \t]+", " , "),
        (r"\A[ \t]{0,8}(?:[-*+•]|\d{1,2}[.)](?=.*\n[ \t]{0,8}\d{1,2}[.)] ))[ \t]+", ""),
        (rf"({_CURRENCY}) ?(\d[\d,]{{0,20}}(?:\.\d{{1,9}})?(?<!,)(?:[kK]\b| (?:thousand|[mb]illion))?)", r"\2 \1"),
    )
)
_UNSPACED = HAN + "\u3041-\u30fa\uac00-\ud7a3"  # kana and hangul have no word boundaries to go by either
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_TOKEN = re.compile(
    rf"(?P<han>[{_UNSPACED}])"
    r"|(?P<number>(?:(?<![^\s(=:" + HAN + r"])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)*))"
    rf"|(?P<word>{_LETTER}(?:{_LETTER}|[\u0900-\u0e7f])*(?:\+\+|#)?|[&%$€£¥])"
    r"|(?P<mark>[,;!?()\[\]/|=、。—~→\n]|->|[.:](?![A-Za-z0-9])|(?<![A-Za-z0-9]):|(?<=\s)-+(?=\s)|--)"
)
_SAME = {
    short: long
    for pair in words(
        "&=and %=percent $=dollars usd=dollars €=euros eur=euros £=pounds ¥=yuan rmb=yuan km=kilometers "
        "kilometres=kilometers kilometre=kilometers metres=meters kg=kilograms kilos=kilograms mins=minutes "
        "hrs=hours yrs=years another=new golang=go gbp=pounds cny=yuan dr=doctor prof=professor st=street "
        "ave=avenue rd=road mt=mount"
    )
    for short, long in [pair.split("=")]
}
_MARKS = {"。": ".", "[": "(", "]": ")", "|": ";", "=": ";", "—": "-", "--": "-", "->": "→"}


def tokenize(text: str) -> Iterator[Token]:
    text = plain(text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    end = -2
    for match in _TOKEN.finditer(text):
        between = text[end : match.start()] if 0 <= match.start() - end <= 1 else " "
        gap = between if between in ("", "-", ".", ":") else "-" if between in "_@" else " "
        end, word = match.end(), match[0].casefold()
        if match.lastgroup == "word":
            yield Token("word", word, stem(_SAME.get(word) or _spelt(word)), gap, match[0] != match[0].lower())
        elif match.lastgroup == "number":
            yield Token("number", word, _digits(word), gap)
        elif match.lastgroup == "han":
            yield Token("han", word, word, gap)
        else:
            yield Token("mark", _MARKS.get(word, word), _MARKS.get(word, word), gap)


def _spelt(word: str) -> str:
    """A lone Greek letter is the same as its name."""
    return unicodedata.name(word).split()[-1].lower() if len(word) == 1 and "α" <= word <= "ω" else word


def _digits(number: str) -> str:
    number = number.replace(",", "")
    return number[:-3] if number.count(".") == 1 and number.endswith(".00") else number
