"""The likely fix for a word that is not known."""

import os
import re
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from dsheval.text import one_line

_MOST_LISTED = 24


def fold_key(word: str) -> str:
    return re.sub(r"[\s_\ufeff-]", "", normalize("NFKC", word)).casefold()


def nearest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    folded = {fold_key(name): name for name in known}
    found = get_close_matches(fold_key(word[:200]), folded, n=1, cutoff=0.7)
    return folded[found[0]] if found else None


def listed(words: Collection[str]) -> str:
    shown = ", ".join(one_line(word, 60) for word in islice(words, _MOST_LISTED))
    return shown + (f" and {len(words) - _MOST_LISTED:,} more" if len(words) > _MOST_LISTED else "")


def unknown(what: str, word: str, known: Collection[str]) -> str:
    start = f"unknown {what} `{one_line(word, 80)}`"
    if near := nearest(word, known):
        return f"{start}; did you mean `{near}`?"
    return f"{start}; use one of: {listed(known)}" if known else start


def missing_path(text: str, folder: Path) -> str:
    written = Path(text.replace("\\", "/"))
    try:
        near = nearest(written.name, os.listdir(folder / written.parent))  # noqa: PTH208 (only names are needed)
    except (OSError, ValueError):
        near = None
    fix = f"did you mean `{written.parent / near}`?" if near else f"paths start from the spec's folder, {folder}"
    return f"`{one_line(text)}` does not exist; {fix}"
