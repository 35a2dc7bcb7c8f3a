"""SHA-256 of values and files."""

import hashlib
import json
from pathlib import Path

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest_of(*values: object) -> str:
    """The hex digest of JSON values; the order of a mapping's keys does not matter."""
    return hashlib.sha256(_canonical(values).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def joined_digest(*texts: str) -> str:
    """Quicker than `digest_of`, for texts of which only the last may hold a line break."""
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()
