"""Whether a reply gives one expected answer."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal

from dsheval.scoring.answers.abstention import admissions
from dsheval.scoring.answers.clocks import clocks
from dsheval.scoring.answers.dates import Period, periods
from dsheval.scoring.answers.lexicon import words
from dsheval.scoring.answers.matching import falls_in, find, find_words, period_of
from dsheval.scoring.answers.polarity import key_polarity, polarities
from dsheval.scoring.answers.reading import Reading, Span, keys_of
from dsheval.scoring.answers.stance import NEGATOR, Context, Stance, stance
from dsheval.scoring.answers.tokens import Token

Finding = Stance | Literal["unclear", "absent"]
BEST_FIRST: tuple[Finding, ...] = ("stated", "doubted", "guessed", "denied", "unclear", "echoed", "absent")

_SEPARATORS = words(", 、 ; and & 和")
_IMPLIED_UNITS = words("dollar euro pound yuan percent time 元 块 个 只 次 岁")
_COUNTING = re.compile(r"\bhow (?:many|much|old|long)\b|多[少大]|几[个只次岁]")


def gives(context: Context, term: Reading) -> Finding:
    """`doubted` and `unclear` are for a judge to decide."""
    if (wanted := key_polarity(term)) is not None:
        said = polarities(context.reply, context.question)
        if not said:
            return _unless_abstaining(context.reply)
        return "guessed" if len(said) > 1 else "stated" if wanted in said else "absent"
    if period := period_of(term):
        return _date(context, term, period)
    parts = [list(part) for mark, part in groupby(term.tokens, lambda t: t.word in _SEPARATORS) if not mark]
    context = replace(context, room=context.room and max(1, len(parts)))
    whole = _best(context, _places(context, term))
    if (
        whole != "absent"
        or [token.kind for token in term.tokens] == ["number"]
        or any(clock.span.end - clock.span.start >= len(term.tokens) for clock in clocks(term))
    ):
        return whole
    findings = [_part(context, part) for part in parts if keys_of(part)]
    worst = max(findings or BEST_FIRST[-1:], key=BEST_FIRST.index)
    if worst == "absent" and _may_be_reworded(term, context.reply):
        return _unless_abstaining(context.reply)
    return worst


def _best(context: Context, spans: Sequence[Span]) -> Finding:
    best: Finding = "absent"
    for span in spans:
        best = min(best, stance(context, span), key=BEST_FIRST.index)
        if best == "stated":
            break
    return best


def _unless_abstaining(reply: Reading) -> Finding:
    first = reply.sentence(Span(0, 0))
    return "absent" if any(found.start < first.end for found in admissions(reply)) else "unclear"


def _is_small_number(term: Reading) -> bool:
    return re.fullmatch("[0-9]{1,2}", term.line) is not None


def _places(context: Context, term: Reading) -> list[Span]:
    reply = context.reply
    spans = find(reply, term)
    if re.fullmatch(r"[\d.]+", term.line) and re.search(r"\bversion|版本", context.question.line):
        return [span for span in spans if reply.text(*span) == term.line]  # 3.10 is not 3.1
    if not _is_small_number(term):
        return spans
    # A small number may be the day of a date or the hour of a time, but not when something is being counted.
    dated = {i for period in periods(reply) for i in range(*period.span)}
    if _COUNTING.search(context.question.line):
        timed = {i for clock in clocks(reply) for i in range(*clock.span)}
        return [span for span in spans if span.start not in dated and span.start not in timed]
    days = [p.span for p in periods(reply) if p.first == p.last and p.first.day == int(term.line)]
    return [span for span in spans if span.start not in dated] + days


def _date(context: Context, term: Reading, wanted: Period) -> Finding:
    found = _best(context, find(context.reply, term))
    if found != "absent":
        return found
    for period in periods(context.reply):
        # A date without its year is taken to be of the year that the question names.
        if not period.dated and wanted.dated and falls_in(period.in_year_of(wanted), wanted):
            return _best(context, [period.span]) if str(wanted.last.year) in context.question.keys else "unclear"
        if period.dated and wanted.within(period) and (period.last - period.first).days <= 10:
            return "unclear"
    return "absent"


def _part(context: Context, part: list[Token]) -> Finding:
    """An item of the expected answer, whose words may come in another order or with others between them."""
    reply = context.reply
    if spans := find_words(reply, part):
        return _best(context, spans)
    atoms = _atoms(part)
    if len(atoms) == 2 and atoms[0][0].kind == "number" and len(atoms[0]) == 1:
        unit = keys_of(atoms[1])
        if unit <= context.question.keys | _IMPLIED_UNITS:
            bare = [s for s in find_words(reply, atoms[0]) if not keys_of(reply.tokens[s.end : s.end + 1]) - unit]
            return _best(context, bare)
    if len(atoms) >= 4:
        atoms = [atom for atom in atoms if not keys_of(atom) <= context.question.keys] or atoms
    places = [find_words(reply, atom) for atom in atoms]
    if not atoms or not all(places):
        return "absent"
    adjoining = len(atoms) == 2 and sum(map(len, atoms)) >= len(part) - (not part[0].telling)
    reach = 1 if adjoining else len(part) + 4
    spans = [span for first in places[0] if (span := _gathered(reply, first, places[1:], reach, adjoining))]
    negative = any(NEGATOR.fullmatch(token.word) for token in part)
    return _best(context, [span for span in spans if negative or not NEGATOR.search(reply.text(*span))])


def _atoms(part: list[Token]) -> list[list[Token]]:
    """The telling words of an item. Names, codes and runs of Chinese stay whole."""
    atoms: list[list[Token]] = []
    for i, token in enumerate(part):
        previous = part[i - 1] if i and part[i - 1].telling else None
        if not token.telling and token.word not in ("before", "after"):
            continue
        if previous and (
            (token.capital and previous.capital)
            or (token.kind == "number" and previous.capital)
            or token.kind == previous.kind == "han"
            or (token.gap != " " and token.kind != "han")
        ):
            atoms[-1].append(token)
        else:
            atoms.append([token])
    return atoms


def _gathered(reply: Reading, first: Span, others: list[list[Span]], reach: int, in_order: bool) -> Span | None:
    start, end = first
    sentence = reply.sentence(first)
    for spans in others:
        near = [
            s
            for s in spans
            if max(start - reach, sentence.start) <= s.end and s.start <= min(end + reach, sentence.end)
        ]
        near = [s for s in near if s.start >= end or (not in_order and s.start >= sentence.start)]
        if not near:
            return None
        nearest = min(near, key=lambda span: abs(span.start - end))
        start, end = min(start, nearest.start), max(end, nearest.end)
    return Span(start, end)


def _may_be_reworded(term: Reading, reply: Reading) -> bool:
    """A phrase can be put in other words or another language. A name, a number or a single word is there or not."""
    telling = [token for token in term.tokens if token.telling]
    if any(token.kind == "number" for token in telling) and len(telling) <= 3:
        return False
    if any(t.kind == "han" for t in telling) != any(t.kind == "han" for t in reply.tokens):
        return True
    if all(token.capital for token in telling):
        return bool(term.keys & reply.keys) and not _SEPARATORS & {token.word for token in term.tokens}
    return sum(0.4 if token.kind == "han" else 1 for token in telling) > 1.5
