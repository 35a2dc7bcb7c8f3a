"""What an answer amounts to."""

import re

from dsheval.watch.entries import Cause, Drawing
from dsheval.watch.extract import extract, standalone, well_formed
from dsheval.watch.history import Answer

_MARKUP = re.compile(r"(?:<|&lt;)(?:svg|html|canvas|div|img|!doctype)", re.IGNORECASE)


def read_answer(drawing: Drawing, text: str) -> Answer:
    """Settle the outcome of a request that was answered."""
    found = extract(text)
    if found.svg:
        svg = standalone(found.svg, text)
        cause = "" if well_formed(svg) else "malformed"
        return Answer(drawing.model_copy(update={"outcome": "picture", "cause": cause}), text, svg)
    cause = _why_none(text, drawing.finish, found.unclosed)
    if cause == "empty":
        return Answer(drawing.model_copy(update={"outcome": "error", "cause": cause, "stem": ""}))
    return Answer(drawing.model_copy(update={"outcome": "no-picture", "cause": cause}), text)


def _why_none(text: str, finish: str, unclosed: bool) -> Cause:
    if finish == "refusal":
        return "refusal"
    if finish == "length" or unclosed:
        return "cut-off"
    if not text.strip():
        return "empty"
    return "no-svg" if _MARKUP.search(text) else "refusal"
