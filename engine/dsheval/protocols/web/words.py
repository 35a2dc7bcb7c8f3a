"""Sentences, the words that they share, and quotations."""

import re
from collections.abc import Iterable

from dsheval.protocols.web import urls
from dsheval.scoring.answers.folding import HAN, fold, has_han
from dsheval.scoring.answers.lexicon import FUNCTION_WORDS, stem

_SHORTEST_QUOTE = 6
_END = re.compile(r"\n|(?<=[.!?])(?<!\b[A-Z]\.) +(?![a-z(\[])|(?<=[。！？])")
_PIECE = re.compile(f"[{HAN}]+|[^\\W_{HAN}]+")
_NOISE = re.compile(r"(?!(?<=\d)\.\d)[\W_]")


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _END.split(text) if sentence.strip()]


def terms(text: str) -> frozenset[str]:
    """Stems of the words that carry meaning. Chinese has no spaces, so each pair of characters is a term."""
    found: set[str] = set()
    for piece in _PIECE.findall(fold(text)):
        if has_han(piece):
            found.update(map(str.__add__, piece, piece[1:]))
        elif piece not in FUNCTION_WORDS:
            found.add(stem(piece))
    return frozenset(found)


def less_echo(text: str, question: str) -> str:
    """The sentences that say more than the question did."""
    asked = terms(question)
    return "\n".join(sentence for sentence in sentences(text) if len((own := terms(sentence)) - asked) > len(own) / 4)


def excerpt(text: str, claims: Iterable[str], size: int) -> str:
    """Up to `size` characters of a page, in its own order: the sentences nearest to each claim, then its beginning."""
    if len(text) <= size:
        return text
    parts = [sentence[at : at + 500] for sentence in sentences(text) for at in range(0, len(sentence), 500)]
    held = [terms(part) for part in parts]
    nearest = []
    for wanted in map(terms, claims):
        shared = sorted((-len(own & wanted), index) for index, own in enumerate(held) if own & wanted)
        nearest += [(rank, index) for rank, (_, index) in enumerate(shared[:8])]
    chosen = []
    for index in dict.fromkeys([*(index for _, index in sorted(nearest)), *range(len(parts))]):
        if (size := size - len(parts[index]) - 1) < 0:
            break
        chosen.append(index)
    return "\n".join(parts[index] for index in sorted(chosen))


class Quotable:
    """A text in which quotations are looked up, whatever their layout, and with or without its links."""

    def __init__(self, text: str) -> None:
        unlinked = urls.without(text)
        self._forms = [_bare(form) for form in {text, unlinked, re.sub(r"\[[^\[\]\n]*\]", "", unlinked)}]

    def __contains__(self, quote: str) -> bool:
        bare = _bare(quote)
        return len(bare) >= _SHORTEST_QUOTE and any(bare in form for form in self._forms)


def _bare(text: str) -> str:
    """Letters, digits and decimal points: 12.5 is not 125."""
    return _NOISE.sub("", fold(text))
