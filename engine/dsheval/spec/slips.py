"""Valid YAML that would silently mean less than its writer typed."""

import re
from collections.abc import Iterator
from itertools import pairwise

from dsheval.errors import Problem
from dsheval.spec.yaml import Node

_TEXT_KEYS = frozenset({"say", "ask", "answers", "all", "none", "regex", "judge", "prompt"})
_DAY = re.compile(r"\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?( \d\d?(st|nd|rd|th)?)?$")


def slips(node: Node, lines: list[str]) -> Iterator[Problem]:
    if isinstance(node.value, list):
        for item in node.value:
            yield from slips(item, lines)
    elif isinstance(node.value, dict):
        for key, child in node.value.items():
            if key in _TEXT_KEYS:
                yield from _cut_text(child, lines)
            yield from slips(child, lines)


def _cut_text(node: Node, lines: list[str]) -> Iterator[Problem]:
    items = node.value if isinstance(node.value, list) else [node]
    for item in items:
        if re.match(r" #[^\s#]", _after(item, lines)):
            message = "` #` starts a comment and cuts this text short; put the text in quotes, or a space after the #"
            yield Problem(message, item.place)
    if node.style != "[":
        return
    if len(items) == 1 and "，" in _plain(items[0]):
        message = "a full-width ， does not separate items; use `, `, or put the text in quotes if it is one item"
        yield Problem(message, items[0].place)
    for first, second in pairwise(items):
        rest = _after(first, lines)
        number = re.search(r"(?<![\d.])\d{1,3}$", _plain(first)) and re.match(r",\d{3}(?!\d)", rest)
        if number or (_DAY.search(_plain(first)) and re.match(r", ?\d{4}\b", rest)):
            message = f"the comma makes two items of `{first.value}` and `{second.value}`; put each item in quotes"
            yield Problem(message, first.place)


def _plain(node: Node) -> str:
    return node.value if isinstance(node.value, str) and not node.style else ""


def _after(node: Node, lines: list[str]) -> str:
    """What follows unquoted text of one line."""
    text, line, column = _plain(node), (node.place.line or 1) - 1, (node.place.column or 1) - 1
    if not text or line >= len(lines) or not lines[line].startswith(text, column):
        return ""
    return lines[line][column + len(text) : column + len(text) + 8]
