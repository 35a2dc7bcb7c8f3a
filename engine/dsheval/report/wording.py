"""Phrases in English and Chinese, and the way numbers are written."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from dsheval.report.figures import Arm, Estimate, Language, Tally, Words
from dsheval.spec.ranking import RankKey
from dsheval.text import shorten

NOTHING = "–"
DEFAULT_RANKING = (RankKey.model_construct(metric="pass"), RankKey.model_construct(metric="accuracy"))
"""Passes come first, so that answers which nobody could judge never raise a rank."""

_PLURAL = re.compile(r"\[([^|\]]*)\|([^|\]]*)\]")


@cache
def phrases() -> dict[str, list[str]]:
    files = sorted(Path(__file__).with_name("phrases").glob("*.toml"))
    return {key: pair for file in files for key, pair in tomllib.loads(file.read_text(encoding="utf-8")).items()}


def words(key: str, **values: object) -> Words:
    """Fill in a phrase. In its English, `[one|many]` follows the value called `count`."""

    def fill(template: str, language: Language) -> str:
        return template.format_map({k: v.of(language) if isinstance(v, Words) else v for k, v in values.items()})

    english, chinese = phrases()[key]
    form = 1 if values.get("count") == 1 else 2
    return Words(en=fill(_PLURAL.sub(lambda match: match[form], english), "en"), zh=fill(chinese, "zh"))


def term(kind: str, code: str) -> Words:
    """The name of a track, cause, flag or the like; its code if it has none."""
    return words(f"{kind}-{code}") if f"{kind}-{code}" in phrases() else Words(en=code, zh=code)


def joined(parts: Iterable[Words], english: str = ", ", chinese: str = "、") -> Words:
    found = list(parts)
    return Words(en=english.join(part.en for part in found), zh=chinese.join(part.zh for part in found))


def halves(finding: Words) -> tuple[Words, Words]:
    """A finding's claim with its colon, and the figures after it."""
    english, chinese = finding.en.partition(": "), finding.zh.partition("：")
    return Words(en="".join(english[:2]), zh="".join(chinese[:2])), Words(en=english[2], zh=chinese[2])


def arm_label(condition: str, cohort: int, cohorts: int) -> str:
    return condition if cohorts == 1 else f"{condition} #{cohort}"


def number(value: float | None, digits: int = 0) -> str:
    return NOTHING if value is None else f"{value:z,.{digits}f}"


def figure(value: float | None) -> str:
    """A number of unknown size, to about three digits."""
    if value is None or value == round(value) or abs(value) >= 100:
        return number(value)
    return f"{value:.3g}" if abs(value) >= 0.001 else number(value, 6)


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{_points(share)}%"


def _points(share: float) -> str:
    # Rounding must not turn a few misses into 100, or a bound beside zero into 0.
    size = abs(share) * 100
    return number(share * 100, 1 if 0.05 <= size <= 0.5 or 99.5 <= size < 99.95 else 0)


def gain(difference: float) -> str:
    text = _points(difference)
    return text if text == "0" or difference < 0 else f"+{text}"


def rate_range(rate: Estimate | None) -> str:
    return f"{_points(rate.low)}–{percent(rate.high)}" if rate else NOTHING


def gain_range(difference: Estimate) -> Words:
    return words("range", low=gain(difference.low), high=gain(difference.high))


def rate(accuracy: Estimate | None) -> str:
    return f"{percent(accuracy.value)} ({rate_range(accuracy)})" if accuracy else "no score"


def difference(gap: Estimate) -> str:
    return f"{gain(gap.value)} ({gain_range(gap).en})"


def p_text(p: float | None) -> str:
    return NOTHING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def band(arm: Arm) -> str:
    return "–".join(map(str, dict.fromkeys(arm.band))) if arm.band else ""


def passes(tally: Tally) -> Words:
    if tally.scored:
        return Words(en=f"{tally.passed}/{tally.scored}", zh=f"{tally.passed}/{tally.scored}")
    return words("none-scored", planned=tally.unscored)


def unscored(*tallies: Tally | None) -> Words:
    """Such as `2 errors, 1 undone`; empty if all are scored."""
    kinds = ("errors", "unjudged", "undone")
    counts = {kind: sum(getattr(tally, kind) for tally in tallies if tally) for kind in kinds}
    return joined(words(f"count-{kind}", count=count) for kind, count in counts.items() if count)


def remarks(arm: Arm, currency: str | None) -> str:
    """What a narrow table has no room for, in English."""
    return "; ".join(filter(None, _remarks(arm, currency)))


def _remarks(arm: Arm, currency: str | None) -> Iterator[str]:
    yield "" if arm.tally.scored else passes(arm.tally).en
    yield unscored(arm.tally, arm.apart).en
    yield f"{arm.tally.partial} partial" if arm.tally.partial else ""
    for name, tally in (*arm.brackets.items(), ("apart", arm.apart)):
        if tally and tally.scored:
            yield f"{name} {passes(tally).en}"
    for name, counts in (("misses", arm.causes if arm.role != "baseline" else {}), ("flags", arm.flags)):
        if counts:
            yield f"{name}: " + ", ".join(f"{count} {code}" for code, count in counts.items())
    if arm.ledger.trials and arm.ledger.asking_money is not None:
        yield f"cost {figure(arm.ledger.asking_money + (arm.ledger.seeding_money or 0))} {currency}"
    if arm.faults:
        yield f"fault: {shorten(next(iter(arm.faults)), 160)}"


def key_name(key: RankKey) -> Words:
    name = term("metric", key.metric)
    if key.categories:
        name = words("key-of", name=name, categories=", ".join(key.categories))
    hurdles = {"key-at-least": key.at_least, "key-at-most": key.at_most}
    ends = [words(phrase, bound=figure(bound)) for phrase, bound in hurdles.items() if bound is not None]
    return joined([name, *(ends or [words(f"key-{key.prefer}")])], ", ", "，")


def column(arms: Iterable[Arm], field: str, key: str) -> list[object]:
    """One entry of a mapping, such as a category's tally, from each arm."""
    return [getattr(arm, field).get(key) for arm in arms]
