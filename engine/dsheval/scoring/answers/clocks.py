"""Times of day, as they are written in English and Chinese."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dsheval.scoring.answers.reading import Reading, Span

_HALF = r"(?:[ap]m|in the (?:morning|afternoon|evening)|at night)\b"
_FORMS = (
    re.compile(
        rf"(?<![\w.:-])(?:(?P<part>half|quarter) (?P<way>past|to) )?(?P<hour>\d\d?)"
        rf"(?(part)\b|(?=:\d\d\b|(?:[. ]\d\d)? {_HALF}| o clock))"
        rf"(?:[:. ](?P<minute>\d\d)(?::00)?)?(?: o clock)?(?: (?P<half>{_HALF}))?"
    ),
    re.compile(
        r"(?P<half>[上下中]午|[早晚]上|凌晨|傍晚)? ?(?<![\d:])(?P<hour>\d\d?)(?: 点|(?(half):|(?!)))"
        r"(?:(?P<part>半| 1 刻|一刻)| ?(?P<minute>\d\d?)\b)?"
    ),
)
_NAMED = re.compile(r"\b(?:noon|midday|(midnight))\b")
_LATE = re.compile("pm|afternoon|evening|night|[下中]午|晚")


@dataclass(frozen=True)
class Clock:
    minutes: int
    exact: bool  # it says which half of the day
    span: Span

    def agrees(self, other: "Clock") -> bool:
        return (self.minutes - other.minutes) % (1440 if self.exact and other.exact else 720) == 0


@lru_cache(maxsize=32)
def clocks(reading: Reading) -> tuple[Clock, ...]:
    found = [Clock(0 if m[1] else 720, True, reading.span_of(*m.span())) for m in _NAMED.finditer(reading.line)]
    found += [_clock(reading, match) for form in _FORMS for match in form.finditer(reading.line)]
    # 下午 3:30 is found twice, and the one that knows its half of the day wins.
    by_end = {clock.span.end: clock for clock in found}
    return tuple(sorted(by_end.values(), key=lambda clock: clock.span))


def _clock(reading: Reading, match: re.Match[str]) -> Clock:
    hour, half, part = int(match["hour"]), match["half"], match["part"]
    if half:
        hour = hour % 12 + 12 * bool(_LATE.search(half))
    minute = int(match["minute"] or 0) if not part else 30 if part in ("half", "半") else 15
    if match.groupdict().get("way") == "to":
        minute = -minute
    exact = bool(half) or hour > 12 or match["hour"].startswith("0")
    return Clock(hour * 60 + minute, exact, reading.span_of(*match.span()))
