"""Handling of text that comes from users, models and plugins."""

import re
from collections.abc import Iterable

SHORTEST_SECRET = 8
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey or that XML and UTF-8 cannot hold."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair; UTF-8 and the records cannot."""
    return text.encode(errors="replace").decode()


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str, length: int = 200) -> str:
    return shorten(printable(" ".join(text[: length * 8].split())), length)


def redact(text: str, secrets: Iterable[str]) -> str:
    """Values too short to be a key are left alone: blanking `1` or `test` would change answers."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[redacted]")
    return text
