"""Finding the picture in an answer. The answer is untrusted, and the time taken is linear in its length."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.entities import html5
from typing import NamedTuple
from xml.parsers import expat

_FLAGS = re.IGNORECASE | re.ASCII
# No part of a tag may pass a `<`, so no stretch of text is scanned on behalf of two tags.
_ATTRIBUTES = r"""(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+"""
_TOKEN = re.compile(
    rf"""(?=[<`])(?:
      (?P<open><svg(?=[\s>])(?:(?P<attributes>{_ATTRIBUTES})>)?)
    | (?P<close></svg\s*+>)
    | (?P<hidden><!--|<!\[CDATA\[)
    | (?P<afresh>(?<![^\n])```|<!doctype))""",
    _FLAGS | re.VERBOSE,
)
_CHILD = re.compile(r"\s*+<[a-z!]", _FLAGS)
_SVG_NEXT = re.compile(r"\s*+<(?:svg|!doctype|html)", _FLAGS)
_ELEMENT = re.compile(r"<[a-z]", _FLAGS)
_ROOT = re.compile(rf"<svg(?:{_ATTRIBUTES}>)?", _FLAGS)
_XMLNS = re.compile(r"""\sxmlns\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+')""")
_STYLE = re.compile(r"<style[^<>]*+>([^<]*+)</style", _FLAGS)
_TAG_NAME = re.compile(r"</?(?:[A-Z]++|(?i:svg))(?=[\s/>])")
_REFERENCE = re.compile(r"<!\[CDATA\[(?s:.*?)(?:\]\]>|\Z)|&(?!#|(?:amp|lt|gt|quot|apos);)(\w{1,32}+;)?")


@dataclass(frozen=True)
class Extracted:
    svg: str = ""
    """The largest whole SVG, as the model wrote it."""
    unclosed: bool = False
    """A picture was begun and never ended."""


class _Open(NamedTuple):
    start: int
    firm: bool  # an element follows it, so it is markup and not a mention in prose
    bare: bool
    before: tuple[int, int]  # the best span when it opened


def extract(answer: str) -> Extracted:
    stack: list[_Open] = []
    best, last_start, unclosed = (0, 0), -1, False
    for token in _tokens(answer):
        if token["open"] and not (token["attributes"] or "").endswith("/"):
            stack.append(_opening(token, best))
        elif token["close"] and stack:
            opened = stack.pop()
            if opened.firm or (last_start < opened.start and _has_substance(answer, opened, token.start())):
                best = max(best, (opened.start, token.end()), key=lambda span: span[1] - span[0])
            last_start = max(last_start, opened.start)
        elif token["afresh"]:
            best, unclosed = _abandon(stack, best, unclosed)
    best, unclosed = _abandon(stack, best, unclosed)
    return Extracted(answer[best[0] : best[1]], unclosed)


def _tokens(answer: str) -> Iterator[re.Match[str]]:
    """The tokens outside comments and CDATA sections. One of those that never ends hides nothing."""
    last = {end: answer.rfind(end) for end in ("-->", "]]>")}
    at = 0
    while token := _TOKEN.search(answer, at):
        at = token.end()
        if not token["hidden"]:
            yield token
        elif last[end := "-->" if token["hidden"] == "<!--" else "]]>"] >= at:
            at = answer.index(end, at)


def _opening(token: re.Match[str], best: tuple[int, int]) -> _Open:
    bare = not (token["attributes"] or "").strip()
    following = token.string, token.end()
    firm = token["attributes"] is not None and _CHILD.match(*following) and not (bare and _SVG_NEXT.match(*following))
    return _Open(token.start(), bool(firm), bare, best)


def _has_substance(answer: str, opened: _Open, end: int) -> bool:
    """Prose such as `<svg>...</svg>` has neither an attribute nor an element."""
    return not opened.bare or bool(_ELEMENT.search(answer, opened.start + 1, end))


def _abandon(stack: list[_Open], best: tuple[int, int], unclosed: bool) -> tuple[tuple[int, int], bool]:
    """What lies inside a picture that never ended is a part of it, and no picture."""
    begun = next((opened for opened in stack if opened.firm), None)
    stack.clear()
    return (begun.before, True) if begun else (best, unclosed)


def standalone(svg: str, answer: str) -> str:
    """The SVG as a file of its own: with what its HTML page gave it and XML does not."""
    if not svg.startswith("<svg") or not svg.rstrip("> \t\r\n\f\v").endswith("svg"):
        svg = _TAG_NAME.sub(lambda name: name[0].lower(), svg)
    svg = _REFERENCE.sub(_xml_reference, svg)
    head = root[0] if (root := _ROOT.match(svg)) else ""
    spaces = ' xmlns="http://www.w3.org/2000/svg"'
    if "xlink:" in svg and "xmlns:xlink" not in head:
        spaces += ' xmlns:xlink="http://www.w3.org/1999/xlink"'
    needs_style = head.endswith(">") and ("class=" in svg or "var(--" in svg) and "<style" not in svg
    rules = "".join(_STYLE.findall(answer)) if needs_style else ""
    style = f"<style>{html.escape(rules, quote=False)}</style>" if rules else ""
    return f"<svg{spaces}{_XMLNS.sub('', head[4:])}{style}{svg[len(head) :]}"


def _xml_reference(match: re.Match[str]) -> str:
    if match[0].startswith("<"):
        return match[0]
    return html.escape(html5.get(match[1] or "", match[0]))


def well_formed(svg: str) -> bool:
    """It begins at its root element, so it can declare no entity."""
    try:
        expat.ParserCreate().Parse(svg.encode(errors="replace"), True)
    except expat.ExpatError:
        return False
    return True
