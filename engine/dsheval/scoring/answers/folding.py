"""Spellings that a reader takes for the same text."""

import re
import unicodedata

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
_UNSEEN = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
_DROPPED = re.compile(f"[\u0300-\u036f{_UNSEEN}]+")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ′´", "'")
    | dict.fromkeys("“”„‟″«»「」『』《》〈〉", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict(zip("【】øØłŁđĐı", "[]oOlLdDi", strict=True))
    | {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe"}
)
_HAN = re.compile(f"[{HAN}]")


def plain(text: str) -> str:
    """Without accents, full-width forms, invisible characters and typographic punctuation. Case is kept."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _DROPPED.sub("", unicodedata.normalize("NFKD", text.translate(_TYPOGRAPHY))))


def fold(text: str) -> str:
    return " ".join(plain(plain(text).casefold()).split())


def squash(text: str) -> str:
    """Only the folded letters and digits, for finding a passage however it was laid out."""
    return re.sub(r"[\W_]+", "", fold(text))


def has_han(text: str) -> bool:
    return _HAN.search(text) is not None
