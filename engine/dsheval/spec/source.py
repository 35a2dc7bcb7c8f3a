"""Where code or data comes from."""

import re
from pathlib import Path, PurePosixPath
from typing import Self

from pydantic import field_validator, model_validator

from dsheval.spec.base import Misfit, Part, Text
from dsheval.spec.values import Address, check_repository

_ORIGINS = ("path", "npm", "github", "url", "unpinned")
_NPM = re.compile(r"(?P<name>(@[a-z0-9][\w.-]*/)?[A-Za-z0-9][\w.-]*)(@(?P<version>.*))?", re.ASCII)
_EXACT = re.compile(r"\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?", re.ASCII)
_SRI = re.compile(r"sha256-[A-Za-z0-9+/]{43}=|sha384-[A-Za-z0-9+/]{64}|sha512-[A-Za-z0-9+/]{86}==")


class Source(Part):
    """Exactly one of `path`, `npm`, `github` and `url`."""

    path: Path | None = None
    """A local folder or file, from the spec's folder."""
    npm: str | None = None
    """`name@1.2.3`, with an exact version."""
    github: str | None = None
    """`owner/repo@commit`, with the whole commit id."""
    url: Address | None = None
    """An archive or a data file; needs `sha256` or `integrity`."""
    unpinned: Text | None = None
    """In place of these, for a catalog entry with no known pin: where it lives. It is listed, and never run."""
    sha256: str | None = None
    """The hex SHA-256 of the download."""
    integrity: str | None = None
    """The SRI digest of the download, such as `sha512-...`."""
    folder: str | None = None
    """The package's folder inside the archive."""
    diffs: tuple[Path, ...] = ()
    """Unified diffs that are applied to the locked tree."""

    @field_validator("npm")
    @classmethod
    def _exact_version(cls, text: str | None) -> str | None:
        if text is None:
            return None
        if not (found := _NPM.fullmatch(text)):
            raise ValueError("write an npm package as name@1.2.3, or in quotes as '@scope/name@1.2.3'")
        name, version = found["name"], found["version"] or ""
        if not _EXACT.fullmatch(version):
            near = _EXACT.search(version)
            raise ValueError(
                f"`{text}` is not pinned; give one exact version, as in {name}@{near[0] if near else '1.2.3'}"
            )
        return text

    @field_validator("github")
    @classmethod
    def _whole_commit(cls, text: str | None) -> str | None:
        if text is None:
            return None
        repository, _, commit = text.partition("@")
        check_repository(repository)
        if not re.fullmatch(r"[0-9a-fA-F]{40}", commit):
            raise ValueError(
                f"`{text}` is not pinned, as a branch, a tag or a short id can come to mean other code; "
                f"write {repository}@ and the whole commit id of 40 digits (`git rev-parse HEAD` prints it)"
            )
        return f"{repository}@{commit.lower()}"

    @field_validator("sha256")
    @classmethod
    def _hex(cls, text: str | None) -> str | None:
        if text is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", text):
            raise ValueError("`sha256` must be 64 hex digits, as `sha256sum FILE` prints them")
        return text and text.lower()

    @field_validator("integrity")
    @classmethod
    def _sri(cls, text: str | None) -> str | None:
        if text is not None and not _SRI.fullmatch(text):
            raise ValueError("`integrity` must be sha256-, sha384- or sha512- and the whole digest in base64")
        return text

    @field_validator("folder")
    @classmethod
    def _inside(cls, text: str | None) -> str | None:
        if text is not None and (text.startswith("/") or ".." in PurePosixPath(text).parts):
            raise ValueError("`folder` must lie inside the archive, as in packages/plugin")
        return text

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        given = [origin for origin in _ORIGINS if getattr(self, origin) is not None]
        if len(given) != 1:
            raise Misfit("a source has exactly one of `path`, `npm`, `github` and `url`", *given[1:2])
        if self.url and not (self.sha256 or self.integrity):
            raise Misfit("a `url` is not pinned without a digest; add `sha256:`, as `sha256sum FILE` prints it", "url")
        return self
