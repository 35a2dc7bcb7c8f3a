"""Dates and stretches of days, as they are written in English and Chinese."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache

from dateutil.relativedelta import relativedelta, weekday

from dsheval.scoring.answers.lexicon import CHANGING, WEEKDAYS
from dsheval.scoring.answers.reading import Reading, Span

_ANY_YEAR = 1904  # a leap year, for dates that name none
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PARTS = {
    "M": r"(?P<m>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)",
    "N": r"(?P<m>\d\d?)",
    "D": r"(?P<d>\d\d?)(?:th)?",
    "U": r"(?:(?:-| - | to | and )(?P<until>\d\d?)(?:th)?)?",
    "Y": r"(?P<y>(?:19|20)\d\d)",
    "S": r"(?:[-.]| / )",
}
# Earlier forms win. Both orders of day and month are tried where digits alone leave it open.
_FORMS = tuple(
    re.compile(r"(?<![\w.:-])(?:mid-)?" + re.sub("[MNDUYS]", lambda part: _PARTS[part[0]], form) + r"(?!\w|[.:-]\d)")
    for form in (
        "YSNSD",
        "(?P<either>)DSNSY",
        "(?P<either>)D / N / (?P<y>\\d\\d)",
        "N / Y",
        "Y / N",
        "(?P<either>^|(?<=\\bon )|(?<=\\bis ))D / N(?! /)",
        "(?:Y 年 )?N 月 D(?: [日号]\\w*?)??(?: ?[至到] (?P<until>\\d\\d?)(?= [日号]))?(?! [月年])",
        "Y(?: ,)? on M(?: the)? D(?!(?: ,)? \\d{4})",
        "DU(?: of |[ -])M(?:(?: , | of | in |[ -])Y)?",
        "M(?: the)? DU(?:(?: ,| of| in)? Y)?",
        "M(?: ,| of| in)? Y",
        "Y-(?P<m>[01]\\d)",
        "(?:Y 年 )?N(?= 月)",
        "M",
        "Y",
    )
)
_UNIT = r"(day|night|weekend|week|month|year|" + "|".join(WEEKDAYS) + ")s?"
_RELATIVE = re.compile(rf"(?:\b(\d{{1,3}}|few) )?\b{_UNIT} (before|prior to|preceding|after|following|of)(?: the)?$")
_RELATIVE_ZH = re.compile(r"[日号]?(?:的|之)?(前|后|上) ?(\d{1,2}) 个?(天|周|星期|月|年)")
_UNITS_ZH = {"天": "day", "周": "week", "星期": "week", "月": "month", "年": "year"}
_CHANGE = re.compile(rf"{CHANGING}|改|推迟|提前")


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    span: Span

    @property
    def dated(self) -> bool:
        return abs(self.first.year - _ANY_YEAR) > 1

    def in_year_of(self, other: "Period") -> "Period":
        shift = relativedelta(years=other.last.year - self.last.year)
        return replace(self, first=self.first + shift, last=self.last + shift)

    def within(self, other: "Period") -> bool:
        return other.first <= self.first and self.last <= other.last


@lru_cache(maxsize=32)
def periods(reading: Reading) -> tuple[Period, ...]:
    found: list[Period] = []
    taken: set[int] = set()
    for form in _FORMS:
        for match in form.finditer(reading.line):
            span = reading.span_of(*match.span())
            span = Span(span.start, span.end + (reading.word(span.end) in ("年", "月", "日", "号")))
            span = Span(span.start - (reading.word(span.start - 1) == "between" and "and" in match[0]), span.end)
            if taken.isdisjoint(range(*span)) and not _plain_word(reading, span):
                taken.update(range(*span))
                found += [_shifted(reading, period) for period in _stated(match.groupdict(), span)]
    return tuple(_ranges(reading, sorted(found, key=lambda period: period.span)))


def _plain_word(reading: Reading, span: Span) -> bool:
    """`may`, `march` and the like are months on their own only if they are written as names."""
    token = reading.tokens[span.start]
    if span.end - span.start > 1 or token.word not in ("may", "march", "mar", "august") or len(reading.tokens) <= 2:
        return False
    return not token.capital or reading.word(span.end) in ("i", "be", "have")


def _stated(parts: dict[str, str | None], span: Span) -> Iterator[Period]:
    year, name, day = int(parts.get("y") or _ANY_YEAR), parts.get("m") or "", int(parts.get("d") or 0)
    year += 0 if year > 99 else 2000 if year < 70 else 1900
    month = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1 if name else 0
    for m, d in sorted({(month, day), (day, month)}) if "either" in parts else [(month, day)]:
        with suppress(ValueError):
            if parts.get("d"):
                yield Period(date(year, m, d), date(year, m, int(parts.get("until") or d)), span)
            elif name:
                yield Period(date(year, m, 1), date(year, m, 1) + relativedelta(day=31), span)
            else:
                yield Period(date(year, 1, 1), date(year, 12, 31), span)


def _shifted(reading: Reading, period: Period) -> Period:
    """Applies words such as `the week before`."""
    start, end = period.span
    if edge := re.search(r"\b(1th|last) day of$", reading.text(start - 3, start)):
        day = period.last if edge[1] == "last" else period.first
        return Period(day, day, Span(start - 3, end))
    if match := _RELATIVE.search(reading.text(start - 5, start)):
        count, unit, way = match.groups()
        span = Span(start - len(match[0].split()), end)
        sign = 0 if way == "of" else 1 if way in ("after", "following") else -1
    elif match := _RELATIVE_ZH.match(reading.text(end, end + 7)):
        count, unit = match[2], _UNITS_ZH[match[3]]
        span, sign = Span(start, end + len(match[0].replace(" ", "")) - len(count) + 1), 1 if match[1] == "后" else -1
    else:
        return period
    if period.first != period.last:
        return period
    with suppress(ValueError, OverflowError):
        return Period(*_moved(period.first, unit, count or "1", sign), span)
    return period


def _moved(day: date, unit: str, count: str, sign: int) -> tuple[date, date]:
    if unit in WEEKDAYS or unit == "weekend":
        target = weekday(6 if unit == "weekend" else WEEKDAYS.index(unit), sign or 1)
        last = day + relativedelta(days=sign, weekday=target)
        return last - timedelta(unit == "weekend"), last
    least, most = (2, 6) if count == "few" else (int(count),) * 2
    step = {"week": relativedelta(weeks=1), "month": relativedelta(months=1), "year": relativedelta(years=1)}
    first, last = sorted(day + step.get(unit, relativedelta(days=1)) * (sign * n) for n in (least, most))
    if unit == "week":
        # Both the calendar week and the seven days that begin or end there.
        monday, sunday = first - timedelta(first.weekday()), last + timedelta(6 - last.weekday())
        return (monday, last + timedelta(6)) if sign <= 0 else (first - timedelta(6), sunday)
    if unit in step:
        month = {"month": 1} if unit == "year" else {}
        return first.replace(day=1, **month), last + relativedelta(day=31, month=12 if month else None)
    return first, last


def _ranges(reading: Reading, found: list[Period]) -> Iterator[Period]:
    skip = False
    for period, following in zip(found, [*found[1:], None], strict=False):
        if skip:
            skip = False
            continue
        if following and following.span.start - period.span.end == 1:
            lead, link = reading.text(period.span.start - 8, period.span.start), reading.word(period.span.end)
            skip = link in ("to", "through", "until", "-", "~", "至", "到") or (
                link == "and" and lead.endswith("between")
            )
            skip = skip and not _CHANGE.search(lead)
        if skip and following:
            start = period if period.dated else period.in_year_of(following)
            end = following if following.dated else following.in_year_of(start)
            span = Span(start.span.start - (reading.word(start.span.start - 1) == "between"), end.span.end)
            yield Period(min(start.first, end.first), max(start.last, end.last), span)
        else:
            yield period
