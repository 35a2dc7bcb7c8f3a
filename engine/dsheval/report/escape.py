"""Text from users, models and plugins, made inert for Markdown and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from dsheval.text import printable

_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#](?=[-+# ]|$)")
_NUMBERED = re.compile(r"^\d+(?=[.)]( |$))")
# GitHub also acts on bare addresses, @names, #numbers and :emoji:, even if escaped; a zero-width space parts them.
_AUTOMATIC = re.compile(r"@(?=\w)|#(?=\d)|:(?=//|[\w+-]+:)|\bwww(?=\.)", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_FORMULA = tuple("=+-@＝＋－＠")


def markdown(text: str) -> str:
    """One line that shows as typed, in a paragraph or a table cell."""
    escaped = _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split()))).translate(_ENTITIES)
    return _AUTOMATIC.sub(r"\g<0>&ZeroWidthSpace;", _NUMBERED.sub(r"\g<0>\\", escaped))


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]], right_from: int | None = None) -> str:
    """Every cell is escaped. The columns from `right_from` on are set flush right."""
    rule = ["---:" if right_from is not None and index >= right_from else "---" for index in range(len(headings))]
    lines = [map(markdown, headings), rule, *(map(markdown, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def csv_text(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Excel needs a BOM for UTF-8."""
    file = io.StringIO()
    csv.writer(file).writerows([_cell(value) for value in row] for row in (headings, *rows))
    text = file.getvalue()
    return text if text.isascii() else f"\ufeff{text}"


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value.replace("\r\n", "\n"))
    return f"'{text}" if text.lstrip().startswith(_FORMULA) or text.startswith("\t") else text
