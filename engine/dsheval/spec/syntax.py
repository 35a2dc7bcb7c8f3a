"""What to write in place of YAML that cannot be read."""

import re
from typing import Any

NO_ANCHORS = (
    "anchors and aliases (& and *) are not allowed: write the value out, or give it a document of its own and use "
    "its name. Put text that starts with & or * in quotes"
)
NO_TAGS = (
    "tags (! and !!) are not allowed, as every value is read as text: remove the tag. Put text that starts with ! "
    "in quotes, and DSH rows in a block, under `rows: |`"
)
WIDE_SPACES = "this line is indented with no-break or full-width spaces; use plain spaces"

_TAB = "YAML allows no tab here; use spaces"
_NO_VALUE = "a value is missing here, or a [ or { is not closed"
_INDENT = "this line does not line up with those above it; give the keys or items of one level the same indentation"
_QUOTES = "text follows a closing quote or bracket; put the whole value in single quotes, and write ' in it as ''"
_UNSPACED = re.compile(r"[ -]*[A-Za-z]\w*(?P<mark>:[^\s/]|:[\xa0\u3000]|：)")
_WIDE_INDENT = re.compile(r"[ -]*[\xa0\u2000-\u200b\u3000]")
# A part of the parser's message, what to say, and whether the cause lies where the construct began.
_CAUSES = (
    ("'\\t'", _TAB, False),
    ("cannot start any token", "a value that starts with @, ` or % must be in quotes", False),
    ("escape", "in double quotes \\ starts an escape; use single quotes, in which it is plain text", False),
    ("quoted scalar", "this quote is never closed", True),
    ("could not find expected ':'", "a line here must be `key: value` or `- item`; indent text that runs on", True),
    ("flow sequence", "this [ is not closed, or an item needs quotes, as it holds one of [ ] { } : ? #", True),
    ("flow mapping", "this { is not closed, or a value needs quotes, as it holds one of [ ] { } : ? #", True),
    ("flow node", _NO_VALUE, False),
    ("alias", NO_ANCHORS, True),
    ("anchor", NO_ANCHORS, True),
    ("tag", NO_TAGS, True),
    ("block scalar", "after | or > the text starts on the next line; quote a value that starts with one", True),
    ("sequence entries are not allowed", "start the list on the next line, or quote a value that starts with -", False),
    ("mapping keys are not allowed", "a value that starts with ? must be in quotes", False),
)


def mistyped(line: str) -> str | None:
    """The slip in a line that was meant as `key: value`, if it shows one."""
    if _WIDE_INDENT.match(line):
        return WIDE_SPACES
    if re.fullmatch(r"--|-{4,}|[—–]+", line.rstrip()):
        return "documents are separated by exactly three hyphens, `---`"
    if found := _UNSPACED.match(line):
        if found["mark"] == "：":
            return "the colon after the key is a full-width ：; write `: `"
        return "the colon after a key needs a plain space after it (not a no-break space)"
    return None


def explain(error: Any, text: str) -> tuple[str, int, int]:
    """The message for a parser's error, and the line and column of its cause, counted from 0."""
    mark = error.problem_mark or error.context_mark
    if mark.index >= len(text) > 0 and "flow node" in str(error.context):
        last = text.rstrip()
        return _NO_VALUE, last.count("\n"), len(last) - last.rfind("\n") - 2
    start = error.context_mark or mark
    lines = [*re.split("\r\n?|\n", text), ""]
    said = f"{error.context}: {error.problem}"
    if "flow" not in said and "quoted" not in said:
        above = next((n for n in range(mark.line - 1, -1, -1) if lines[n].strip()), mark.line)
        for number in (start.line, mark.line) if "simple key" in said else (mark.line, above):
            if slip := mistyped(lines[number]):
                return slip, number, len(lines[number]) - len(lines[number].lstrip(" "))
    for part, message, at_start in _CAUSES:
        if part in said:
            return (message, start.line, start.column) if at_start else (message, mark.line, mark.column)
    before = lines[mark.line][: mark.column]
    if "\t" in before[: len(before) - len(before.lstrip())]:
        return _TAB, mark.line, 0
    if "mapping values are not allowed" in said:
        message = "a value that holds `: ` or ends in `:` must be in quotes" if ": " in before else _INDENT
    else:
        message = _QUOTES if before.strip(" -") else _INDENT
    return message, mark.line, mark.column
