"""A number with a unit, which is the same amount in any unit of its kind and in either language."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from dsheval.scoring.answers.reading import Reading, Span

# Months are a kind of their own, as they hold no fixed number of days.
_UNITS = (
    ("seconds", 1, "seconds?|secs?|秒钟?"),
    ("seconds", 60, "minutes?|mins?|分钟"),
    ("seconds", 3600, "hours?|hrs?|h|个?小时"),
    ("seconds", 86400, "days?|天"),
    ("seconds", 604800, "weeks?|周|个?星期"),
    ("months", 1, "months?|个月"),
    ("months", 12, "years?|yrs?|年|岁"),
    ("centimetres", 1, "centimet(?:er|re)s?|cm|厘米"),
    ("centimetres", 100, "met(?:er|re)s?|m|米"),
    ("centimetres", 100_000, "kilomet(?:er|re)s?|km|公里|千米"),
    ("grams", 1, "grams?|g|克"),
    ("grams", 1000, "kilo(?:gram)?s?|kg|公斤|千克"),
    ("dollars", 1, r"dollars?|bucks|usd|\$|美元|美金"),
    ("euros", 1, "euros?|eur|€|欧元"),
    ("yuan", 1, "yuan|rmb|cny|¥|元|块钱?"),
)
_QUANTITY = re.compile(
    r"(?:(?<![\w.:-])(?P<count>\d{1,12}(?:\.\d{1,6})?)(?P<and_half> and a half| 个半)?[ -]?"
    r"|(?P<half>\bhalf an? |半)|(?:^|(?<=\bfor )|(?<=\babout ))an? )"
    rf"(?:{'|'.join(f'(?P<u{i}>{names})' for i, (_, _, names) in enumerate(_UNITS))})(?![a-z])"
    r"(?P<then_half> and a half|半)?"
)


class Quantity(NamedTuple):
    amount: tuple[str, Decimal]
    span: Span


@lru_cache(maxsize=32)
def quantities(reading: Reading) -> tuple[Quantity, ...]:
    found = []
    for match in _QUANTITY.finditer(reading.line):
        kind, size, _ = next(unit for i, unit in enumerate(_UNITS) if match[f"u{i}"])
        count = Decimal(match["count"] or (0 if match["half"] else 1))
        if match["half"] or match["and_half"] or match["then_half"]:
            count += Decimal("0.5")
        found.append(Quantity((kind, count * size), reading.span_of(*match.span())))
    return tuple(found)
