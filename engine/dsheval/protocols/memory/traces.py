"""Looking for a fact in what a plugin saved, and in what reached the model. Both are untrusted and may be large."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from dsheval.host.profile import is_dsh_own
from dsheval.records.states import States
from dsheval.scoring.answers import mentions
from dsheval.scoring.answers.folding import fold, squash
from dsheval.scoring.answers.reading import read

_LARGEST_FILE = 16 << 20
_LARGEST_STORE = 32 << 20
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_SQLITE = (b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83", b"\x18\xe2\x2d\x00")  # file, log, index
_WINDOWS = 40


@dataclass(frozen=True)
class Haystack:
    raw: str
    complete: bool = True  # nothing was left unread

    @cached_property
    def folded(self) -> str:
        return fold(_ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else " ", self.raw))

    @cached_property
    def squashed(self) -> str:
        return squash(self.folded)

    def has_term(self, term: str) -> bool:
        """Only the stretches around a term's longest word are read closely, as a store may hold megabytes."""
        tokens = [token for token in read(term).tokens if token.kind != "mark"]
        anchor = max((token.word[: max(len(token.key), 3)] for token in tokens), key=len, default=fold(term))
        reach, at = 2 * len(term) + 20, 0
        pattern = re.compile(rf"(?<![a-z]){re.escape(anchor)}" if anchor.isalpha() else re.escape(anchor))
        for _ in range(_WINDOWS):
            if (found := pattern.search(self.folded, at)) is None:
                return False
            if mentions(self.folded[max(0, found.start() - reach) : found.end() + reach], term):
                return True
            at = found.end()
        return squash(term) in self.squashed

    def has_passage(self, passage: str) -> bool:
        """Word for word, or one of its longer sentences."""
        sentences = [text for text in map(squash, re.split(r"[.!?。！？]", passage)) if len(text) >= 40]
        return any(text in self.squashed for text in (squash(passage), *sentences))


@dataclass(frozen=True)
class Fact:
    """What shows that a text holds the answer to a question."""

    needs: Sequence[Sequence[str]]  # terms that were said: one of each list must be there
    evidence: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.needs or self.evidence)

    def is_in(self, text: Haystack) -> bool:
        if self.evidence and all(map(text.has_passage, self.evidence)):
            return True
        return bool(self.needs) and all(any(map(text.has_term, terms)) for terms in self.needs)


@lru_cache(maxsize=4)
def store_in(folder: Path, state: str) -> Haystack:
    """The text of a saved home and its workspaces, less DSH's own logs and caches."""
    texts, size, complete = [], 0, True
    for name, content in States(folder).files(state, _LARGEST_FILE):
        if is_dsh_own(name):
            continue
        size += len(content or b"")
        if content is None or size > _LARGEST_STORE:
            complete = False
            continue
        texts.append(content.decode(errors="replace"))
        complete &= content.startswith(_SQLITE) or not ("\0" in texts[-1] or "\ufffd" in texts[-1])
    return Haystack("\n".join(texts), complete)
