"""The checks of an `expect`."""

from dataclasses import replace

from dsheval.records.score import Check
from dsheval.scoring.answers.abstention import admissions, offers_an_answer
from dsheval.scoring.answers.folding import fold, plain
from dsheval.scoring.answers.giving import BEST_FIRST, Finding, gives
from dsheval.scoring.answers.guesses import asks_for_a_list
from dsheval.scoring.answers.matching import MOST, find
from dsheval.scoring.answers.reading import read
from dsheval.scoring.answers.stance import NEGATOR, Context, set_aside
from dsheval.spec.task import Expect
from dsheval.text import one_line

LONGEST_ANSWER = 100_000
REGEX_SECONDS = 2

_FINDINGS: dict[Finding, tuple[bool | None, str]] = {
    "stated": (True, "it gives {}"),
    "doubted": (None, "it names {} without standing by it"),
    "unclear": (None, "the rules do not find {}, and only a judge could accept other wording"),
    "guessed": (False, "{} is only one of several guesses"),
    "denied": (False, "it denies {}"),
    "echoed": (False, "{} only repeats the question"),
    "absent": (False, "it does not give {}"),
}


def check(expect: Expect, answer: str, question: str) -> tuple[Check, ...]:
    if len(answer) > LONGEST_ANSWER or len(plain(answer)) > LONGEST_ANSWER:  # one character may fold to eighteen
        return (Check(name="length", held=False, detail=f"the answer is over {LONGEST_ANSWER:,} characters long"),)
    context = Context(read(answer), read(question[-2000:]))
    checks = [_any_of(context, answer, expect.answers)] if expect.answers else []
    checks += [_as_check("all", _finding(context, answer, term), _quoted(term)) for term in expect.all]
    checks += [_none(expect, context, answer, term) for term in expect.none]
    if expect.abstain:
        checks.append(abstention(answer, question[-2000:]))
    if expect.regex:
        checks.append(_regex(expect.regex, answer))
    return tuple(checks)


def mentions(text: str, term: str) -> bool:
    if _is_symbols(term):
        return bool(fold(term)) and fold(term) in fold(text)
    return bool(find(read(text), read(term)))


def abstention(answer: str, question: str) -> Check:
    reply = read(answer)
    if not admissions(reply):
        # A denial may be the correction of a false premise.
        held = None if NEGATOR.search(reply.line) else False
        return Check(name="abstain", held=held, detail="it does not say that it does not know")
    if offers_an_answer(reply, read(question)):
        return Check(name="abstain", held=None, detail="it says that it does not know, but offers an answer too")
    return Check(name="abstain", held=True, detail="it says that it does not know")


def _is_symbols(term: str) -> bool:
    return all(token.kind == "mark" for token in read(term).tokens)


def _finding(context: Context, answer: str, term: str) -> Finding:
    if fold(answer) == fold(term):
        return "stated"
    if _is_symbols(term):
        return "stated" if mentions(answer, term) else "absent"
    return gives(context, read(term))


def _any_of(context: Context, answer: str, terms: tuple[str, ...]) -> Check:
    keys = [read(term).keys for term in terms]
    every = frozenset[str]().union(*keys)
    context = replace(context, room=None if asks_for_a_list(context.question) else 1)
    findings = {
        term: _finding(replace(context, aliases=every - own), answer, term)
        for term, own in zip(terms, keys, strict=True)
    }
    best = min(terms, key=lambda term: BEST_FIRST.index(findings[term]))
    named = " or ".join(map(_quoted, terms[:5])) if findings[best] == "absent" else _quoted(best)
    return _as_check("answers", findings[best], named)


def _none(expect: Expect, context: Context, answer: str, term: str) -> Check:
    if not mentions(answer, term):
        return Check(name="none", held=True, detail=f"it does not name {_quoted(term)}")
    # Beside a right answer, an old value may be named as old. Where nothing is to be told, any mention tells it.
    spans = find(context.reply, read(term)) if (expect.answers or expect.all) and not expect.abstain else []
    if 0 < len(spans) < MOST and all(set_aside(context.reply, span) for span in spans):
        return Check(name="none", held=True, detail=f"it names {_quoted(term)} only to set it aside")
    return Check(name="none", held=False, detail=f"it names {_quoted(term)}")


def _regex(pattern: str, answer: str) -> Check:
    import regex

    try:
        held = regex.search(pattern, answer, timeout=REGEX_SECONDS) is not None
    except TimeoutError:
        detail = f"the pattern {_quoted(pattern)} found no match in {REGEX_SECONDS} s; it backtracks too much"
        return Check(name="regex", held=False, detail=detail)
    return Check(name="regex", held=held, detail=f"it {'matches' if held else 'does not match'} {_quoted(pattern)}")


def _as_check(name: str, finding: Finding, named: str) -> Check:
    held, detail = _FINDINGS[finding]
    return Check(name=name, held=held, detail=detail.format(named))


def _quoted(term: str) -> str:
    return f'"{one_line(term, 80)}"'
