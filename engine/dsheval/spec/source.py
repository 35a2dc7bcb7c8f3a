"""Where code or data comes from."""

from pathlib import Path

from dsheval.spec.base import Part


class Source(Part):
    """Exactly one of `path`, `npm`, `github` and `url`."""

    path: Path | None = None
    """A local folder or file, from the spec's folder."""
    npm: str | None = None
    """`name@1.2.3`, with an exact version."""
    github: str | None = None
    """`owner/repo@commit`, with the whole commit id."""
    url: str | None = None
    """An archive or a data file; needs `sha256` or `integrity`."""
    sha256: str | None = None
    """The hex SHA-256 of the download."""
    integrity: str | None = None
    """The SRI digest of the download, such as `sha512-...`."""
    folder: str | None = None
    """The package's folder inside the archive."""
    diffs: tuple[Path, ...] = ()
    """Unified diffs that are applied to the locked tree."""
