"""Whether a match is only one of several candidates."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, takewhile

from dsheval.scoring.answers.dates import periods
from dsheval.scoring.answers.lexicon import (
    ARTICLES,
    AUXILIARIES,
    PREPOSITIONS,
    PRONOUNS,
    QUESTION_WORDS,
    WEEKDAYS,
    words,
)
from dsheval.scoring.answers.reading import REACH, Reading, Span, keys_of
from dsheval.scoring.answers.tokens import Token

HEDGE = re.compile(
    r"\b(?:maybe|perhaps|possibl[ey]|probably|either|guess\w*|(?:could|might|may) (?:also |well |have ){0,3}(?:be|been)"
    r"|candidates|options|possibilities|alternatively)\b|(?:也|还)?有?(?:可能|也许|或许|大概)(?:是|在|叫)?|(?:说不定|我猜|估计)是?|要么是?"
)
_ALL_OPEN = re.compile(r"\b(?:guesses|candidates|possibilities|torn between)\b|候选")
_EACH_POSSIBLE = re.compile(r"\b(?:are (?:all |both )|(?:all|both) (?:are|seem) )(?:possib|plausible)|[都均皆]有?可能")
_ONE_OF = re.compile(r"中的 ?某? ?1 个|之 ?[一1]")
_FILLERS = ARTICLES | words("maybe perhaps possibly probably either even else")
_CLAUSE_WORDS = (
    PRONOUNS | AUXILIARIES | QUESTION_WORDS | words("not no but though because as so if 不 没 但 他 她 你 我")
)
_IDIOM = re.compile(r"(so|thereabouts|more|less|not|something|similar|at least|as|in other words)\b|者?说")
_LIST_MARKS = frozenset(";、\n")  # a comma may also part the levels of an address
_PLURAL = r"(?!(?:is|was|does|this|his|its|as)\b)\w+(?<![su])s\b"
_LISTING = re.compile(
    rf"\b(list|are|were|all|some|things|kinds|types|has|have)\b|\b(what|which) (?!is |was |does )(\w+ )?{_PLURAL}|哪些"
)


@dataclass(frozen=True)
class _Item:
    link: str  # "or", "and" or ","
    tokens: list[Token]


def among_guesses(text: Reading, span: Span, aliases: frozenset[str], room: int | None) -> bool:
    """`aliases` are words of other accepted answers. `room` is how many items it has, if it may have no more."""
    if _in_a_range(text, span) or (room is not None and _bare_rivals(text, span, aliases) > room):
        return True
    right = list(_rightwards(text, span))
    left = list(_leftwards(text, span))
    rivals = [item for item in (*left, *right) if not keys_of(item.tokens[-2:]) & aliases]
    if any(item.link == "or" for item in rivals):
        return True
    sentence = text.sentence(span)
    lead = text.text(sentence.start, span.start)
    rest = text.text(span.end, sentence.end)
    if _EACH_POSSIBLE.search(rest) or ("、" in lead + rest and _ONE_OF.search(rest)):
        return True
    if len(rivals) >= (room or 1) and _ALL_OPEN.search(lead):
        return True
    if len(rivals) >= 1 + (room or 1) and (HEDGE.search(lead) or re.search(r"\b(one|any) of\b", lead)):
        return True
    if room is not None:
        alike = [item for item in rivals if _sort(item.tokens[-1]) == "number" == _sort(text.tokens[span.end - 1])]
        if sum(len(item.tokens) == 1 for item in alike) >= room or len(rivals) >= room + 3:
            return True
    return _hedged_rival(text, span, aliases)


def asks_for_a_list(question: Reading) -> bool:
    return _LISTING.search(question.line) is not None and not re.search(r"\bhow (many|much|old|long)\b", question.line)


def _bare_rivals(text: Reading, span: Span, aliases: frozenset[str]) -> int:
    """How many other values stand beside the match, in a reply that is only a list of values of its sort."""
    if len(text.tokens) > 4 * REACH:
        return 0
    tokens = [token for token in text.tokens if token.word != "."]
    if all(token.word in WEEKDAYS or token.kind == "mark" for token in tokens):
        items = [[token] for token in tokens if token.kind != "mark"]
    else:
        items = [list(item) for mark, item in groupby(tokens, lambda token: token.word in _LIST_MARKS) if not mark]
    own = text.tokens[span.start : span.end]
    if own not in items or not all(
        _is_short(item, len(own) + 1) and _sort(item[-1]) == _sort(own[-1]) for item in items
    ):
        return 0
    return len({keys_of(item) for item in items if not keys_of(item) <= aliases | keys_of(own)})


def _in_a_range(text: Reading, span: Span) -> bool:
    """`2 to 3` and `between 2 and 3` give neither number. `From 2 to 3` may tell of a change, and is left alone."""
    if text.tokens[span.start].kind != "number" or span.start in _inside_dates(text):
        return False
    before, after = text.text(span.start - 4, span.start), text.text(span.start + 1, span.start + 3)
    if re.search(r"\bfrom\b|[从由]", before):
        return False
    return bool(
        re.search(r"(?:\bbetween \S+ (?:\w+ )?and|\d (?:to|[到至~]))$", before) or re.match(r"(?:to|[到至~]) \d", after)
    )


@lru_cache(maxsize=8)
def _inside_dates(text: Reading) -> frozenset[int]:
    return frozenset(i for period in periods(text) for i in range(*period.span))


def _link(text: Reading, i: int) -> str:
    word = text.word(i)
    if i in _inside_dates(text):
        return ""
    if word == "/":  # between names or numbers, and not in a path
        sorts = {_sort(token) for token in text.tokens[max(i - 1, 0) : i + 2 : 2]}
        return "or" if sorts in ({"name"}, {"number"}, {"han"}) else ""
    if word in ("or", "nor", "或") or (word == "还" and text.word(i + 1) == "是"):
        return "or"
    return "and" if word in ("and", "&", "和") else "," if word in (",", "、") else ""


def _pieces(text: Reading, places: range) -> Iterator[_Item]:
    """The stretches between separators, outwards from a match. The first has no link: it is the match's own."""
    link, tokens = "", list[Token]()
    for i in places:
        per = text.word(i) == "/" and bool(tokens) and not link  # as in 5 美元/盎司
        if not per and (found := _link(text, i)):
            if tokens or not link:
                yield _Item(link, tokens[:: places.step])
                link, tokens = "", []
            link = found if link in ("", ",") else link
        elif text.word(i) not in _FILLERS and text.word(i) not in ("(", ")"):
            tokens.append(text.tokens[i])
    if tokens or not link:
        yield _Item(link, tokens[:: places.step])


def _rightwards(text: Reading, span: Span) -> Iterator[_Item]:
    own, *items = _pieces(text, range(span.end, text.sentence(span).end))
    if not _is_short(own.tokens, 2) or any(token.word in PREPOSITIONS or token.word in "的在" for token in own.tokens):
        return
    lead = {text.word(span.start - 1), text.word(span.start - 2)}
    for item in items:
        if item.link == "or":
            if not _IDIOM.match("".join(t.word + " " * (t.kind != "han") for t in item.tokens)):
                yield item
            return
        if not _is_short(item.tokens, 4) or item.tokens[0].word in PREPOSITIONS - lead:
            return
        yield item


def _leftwards(text: Reading, span: Span) -> Iterator[_Item]:
    own, *items = _pieces(text, range(span.start - 1, text.sentence(span).start - 1, -1))
    head = [token for token in own.tokens if token.telling and token.word not in "者是在可能也许"]
    if items and items[0].link == "or":
        placed = bool(head) and own.tokens[-1].word in PREPOSITIONS
        if (len(head) <= 1 and not placed) or (len(own.tokens) <= 6 and own.tokens[0].word in PRONOUNS):
            yield items[0]
    elif _is_short(own.tokens, 1):
        for item in items:
            yield _Item(",", item.tokens[-1:] if not _is_short(item.tokens, 4) else item.tokens)
            if not _is_short(item.tokens, 4):
                return


def _is_short(tokens: list[Token], most: int) -> bool:
    size = sum(0.5 if token.kind == "han" else 1 for token in tokens)
    return size <= most and not any(token.word in _CLAUSE_WORDS or token.kind == "mark" for token in tokens)


def _sort(token: Token) -> str:
    return "name" if token.kind == "word" and token.capital else "number" if token.word in "年月日号" else token.kind


def _hedged_rival(text: Reading, span: Span, aliases: frozenset[str]) -> bool:
    """Another value of the same sort is offered nearby, as in `Lisbon, but it could also be Porto`."""
    own = keys_of(text.tokens[span.start : span.end]) | aliases
    for place in hedges(text).keys() & range(span.start - REACH, span.end + REACH):
        start = hedges(text)[place]
        clause = list(takewhile(lambda token: token.kind != "mark", text.tokens[start : start + 10]))
        offered = [token for token in clause if token.word not in _FILLERS]
        if offered and offered[0].word == text.word(span.start - 1):
            del offered[0]
        if not offered or start <= span.start < start + len(clause) or keys_of(offered) <= own:
            continue
        sort = _sort(text.tokens[span.start])
        alike = all(_sort(token) == sort for token in offered[: 1 if sort == "number" else None])
        # Only names and numbers are plainly rivals. Other words need an `also` or a second hedge.
        paired = re.search("also|也可", text.text(place, start)) or HEDGE.search(text.text(span.start - 6, span.start))
        if (
            alike
            and _is_short(offered, 3)
            and offered[0].word not in PREPOSITIONS
            and (paired or sort in ("name", "number"))
        ):
            return True
    return False


@lru_cache(maxsize=8)
def hedges(text: Reading) -> dict[int, int]:
    """The end of each hedge, by its start."""
    return dict(text.span_of(*match.span()) for match in HEDGE.finditer(text.line))
