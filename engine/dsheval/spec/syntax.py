"""What to write in place of YAML that cannot be read."""

from typing import Any

NO_ANCHORS = (
    "anchors and aliases (& and *) are not allowed: write the value out, or give it a document of its own and use "
    "its name. Put text that starts with & or * in quotes"
)
NO_TAGS = (
    "tags (! and !!) are not allowed, as every value is read as text: remove the tag. Put text that starts with ! "
    "in quotes, and DSH rows in a block, under `rows: |`"
)


def explain(error: Any, text: str) -> tuple[str, Any]:
    """The message for a parser's error, and the mark that it is about."""
    return error.problem, error.problem_mark or error.context_mark
