"""A tarball, read as it is. Nothing of it is unpacked to the disk or run."""

import gzip
import hashlib
import json
import tarfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from dsheval.digest import file_digest
from dsheval.errors import BadInput, Place, Problem
from dsheval.sources.archives import BoundedHeader
from dsheval.sources.failures import Uninstallable

MOST_ENTRIES = 100_000
MOST_BYTES = 512 << 20


@dataclass(frozen=True)
class Candidate:
    path: Path
    sha256: str
    files: dict[str, bytes]  # by their path in the package
    flaws: tuple[str, ...]  # entries that no package may have

    @cached_property
    def parsed(self) -> dict[str, Any] | str:
        """package.json, or what is wrong with it."""
        if "package.json" not in self.files:
            return "the tarball holds no package/package.json"
        try:
            manifest = json.loads(self.files["package.json"])
        except (ValueError, RecursionError) as error:
            return f"package.json is not JSON: {error}"
        return manifest if isinstance(manifest, dict) else "package.json is not a JSON object"

    def field(self, *path: str) -> Any:
        value: Any = self.parsed
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def text(self, *path: str) -> str:
        return value if isinstance(value := self.field(*path), str) else ""

    def table(self, *path: str) -> dict[str, Any]:
        return value if isinstance(value := self.field(*path), dict) else {}

    @property
    def name(self) -> str:
        return self.text("name")

    @property
    def version(self) -> str:
        return self.text("version")

    @cached_property
    def digests(self) -> dict[str, str]:
        return {name: hashlib.sha256(data).hexdigest() for name, data in sorted(self.files.items())}


def read_candidate(path: Path) -> Candidate:
    try:
        with tarfile.open(path, tarinfo=BoundedHeader) as archive:
            files, flaws = _entries(archive, path)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, Uninstallable):
        raise BadInput(Problem("this is not a whole tarball; make one with `npm pack`", Place(path))) from None
    return Candidate(path, file_digest(path), files, tuple(flaws))


def _entries(archive: tarfile.TarFile, path: Path) -> tuple[dict[str, bytes], list[str]]:
    tops: dict[str, dict[str, bytes]] = {}
    flaws, size = [], 0
    for number, entry in enumerate(archive):
        size += entry.size
        if number >= MOST_ENTRIES or size > MOST_BYTES:
            limit = f"{MOST_ENTRIES:,} entries or {MOST_BYTES >> 20} MiB"
            raise BadInput(Problem(f"the tarball holds more than {limit}", Place(path)))
        top, *parts = [part for part in entry.name.split("/") if part not in ("", ".")] or [""]
        # A name that is not UTF-8 arrives with surrogates, which no record could hold.
        name = "/".join(parts).encode(errors="replace").decode()
        if entry.name.startswith("/") or ".." in entry.name.replace("\\", "/").split("/"):
            flaws.append(f"{entry.name} leads out of the package")
        elif entry.isdir():
            continue
        elif not entry.isreg():
            flaws.append(f"{entry.name} is a link or a special file")
        elif not name:
            flaws.append(f"{entry.name} lies outside package/")
        elif content := archive.extractfile(entry):
            files = tops.setdefault(top, {})
            flaws += [f"{entry.name} is packed twice"] * (name in files)
            files[name] = content.read()
    # npm takes the top folder under any name.
    files = tops.pop(next(iter(tops)) if len(tops) == 1 else "package", {})
    return files, flaws + [f"{top}/{name} lies outside package/" for top, names in tops.items() for name in names]
