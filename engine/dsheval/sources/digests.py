"""Digests as their ecosystems write them: `sha256:HEX`, or SRI such as `sha512-BASE64`."""

import base64
import hashlib
from pathlib import Path

from dsheval.sources.failures import mismatch
from dsheval.spec.source import Source

PATTERN = (
    r"^(sha256:[0-9a-f]{64}|sha1-[A-Za-z0-9+/]{27}=|sha256-[A-Za-z0-9+/]{43}="
    r"|sha384-[A-Za-z0-9+/]{64}|sha512-[A-Za-z0-9+/]{86}==)$"
)


def split(digest: str) -> tuple[str, str]:
    """The algorithm and the hex value."""
    if digest.startswith("sha256:"):
        return "sha256", digest.removeprefix("sha256:")
    algorithm, _, value = digest.partition("-")
    return algorithm, base64.b64decode(value).hex()


def hex_of(file: Path, algorithm: str) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def measure(file: Path, like: str = "sha256:") -> str:
    """The file's digest, in the algorithm and notation of `like`."""
    algorithm = split(like)[0]
    value = hex_of(file, algorithm)
    if like.startswith("sha256:"):
        return f"sha256:{value}"
    return f"{algorithm}-{base64.b64encode(bytes.fromhex(value)).decode()}"


def check(file: Path, what: str, *expected: str) -> None:
    for digest in expected:
        if split(found := measure(file, digest)) != split(digest):
            raise mismatch(what, digest, found)


def stated(source: Source) -> tuple[str, ...]:
    """The digests that the spec itself gives."""
    return tuple(filter(None, (source.sha256 and f"sha256:{source.sha256.lower()}", source.integrity)))
