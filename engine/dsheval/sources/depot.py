"""The cache folder: downloads named by their digest, and sealed trees that were built from them."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from dsheval.errors import BadInput, Fault, Mismatch
from dsheval.paths import cache_dir
from dsheval.scratch import scratch_folder
from dsheval.sources import digests, progress, seals
from dsheval.sources.entry import Download
from dsheval_sandbox import remove_tree


class Depot:
    """Safe for threads and processes. Work is done in a scratch folder and gets its trusted name last."""

    def __init__(self, progress: bool = True, allow_origins: tuple[str, ...] = ()) -> None:
        self.folder = cache_dir()
        self.downloads = self.folder / "downloads"
        self.trees = self.folder / "trees"
        self.progress = progress
        self.allow_origins = allow_origins
        self._mirrored: dict[str, dict[str, Path]] = {}

    def task(self, title: str, size: int = 0) -> AbstractContextManager[progress.Advance]:
        return progress.task(self.progress, title, size)

    def subfolder(self, name: str) -> Path:
        try:
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Fault(f"The cache cannot be written ({error}). Set DSHEVAL_CACHE to a folder of yours.") from error
        return self.folder / name

    def turn(self, name: str) -> AbstractContextManager[object]:
        from filelock import FileLock

        return FileLock(self.subfolder("turns") / name)

    def scratch(self) -> AbstractContextManager[Path]:
        self.subfolder("scratch")
        return scratch_folder()

    def path(self, download: Download) -> Path:
        return self.downloads / download.name

    def find(self, download: Download) -> Path | None:
        """A file with its digest, in the cache or the mirror."""
        algorithm, value = digests.split(download.digest)
        if (cached := self.path(download)).is_file() and digests.hex_of(cached, algorithm) == value:
            return cached
        if algorithm not in self._mirrored:
            self._mirrored[algorithm] = {digests.hex_of(file, algorithm): file for file in mirror_files()}
        return self._mirrored[algorithm].get(value)

    def held(self, download: Download) -> Path | None:
        """As `find`, but a file of the mirror is copied in first."""
        file = self.find(download)
        if file is None or file == self.path(download):
            return file
        with self.scratch() as scratch:
            return self.keep(Path(shutil.copyfile(file, scratch / "copy")), download, file.name)

    def keep(self, file: Path, download: Download, what: str) -> Path:
        """Move a scratch file into the cache, if it has the digest."""
        digests.check(file, what, download.digest)
        self.subfolder("downloads")
        return file.replace(self.path(download))

    def obtain(self, download: Download, what: str, fetch: Callable[[Path], Path]) -> Path:
        """`fetch` gets a scratch folder and returns the file that it wrote there."""
        with self.turn(download.name):
            if file := self.held(download):
                return file
            with self.scratch() as scratch, self.replacing(download, what):
                return self.keep(fetch(scratch), download, what)

    @contextmanager
    def replacing(self, download: Download, what: str) -> Iterator[None]:
        """If a damaged download cannot be fetched again, the damage is what the user must hear of."""
        try:
            yield
        except Fault:
            if (cached := self.path(download)).is_file():
                digests.check(cached, f"The cached copy of {what} cannot be fetched again, and", download.digest)
            raise

    def tree(self, key: str, what: str, build: Callable[[Path], None]) -> Path:
        """The sealed tree of that key. `build` gets a path inside a scratch folder, and creates it."""
        tree = self.trees / key
        if not seals.damage(tree):
            return tree
        with self.turn(key):
            changes = seals.damage(tree) if seals.file_of(tree).exists() else None
            if changes == []:
                return tree
            if changes:
                progress.say(f"The cached {what} was altered ({changes[0]}); installing it again")
            try:
                self._build(tree, build)
            except Fault as fault:
                if changes:
                    raise Mismatch(f"In the cached {what}, {changes[0]}. It cannot be restored: {fault}") from fault
                raise
        return tree

    def _build(self, tree: Path, build: Callable[[Path], None]) -> None:
        with self.scratch() as scratch:
            draft = scratch / "tree"
            try:
                build(draft)
            except OSError as error:
                raise Fault(f"Installing into the cache failed: {error}") from error
            seals.open_to_all(draft)
            seal = seals.survey(draft, {})
            self.subfolder("trees")
            seals.file_of(tree).unlink(missing_ok=True)
            remove_tree(tree)
            draft.rename(tree)
            seals.write(tree, seal)


def mirror_files() -> list[Path]:
    if not (folder := os.environ.get("DSHEVAL_MIRROR")):
        return []
    if not Path(folder).is_dir():
        raise BadInput(f"DSHEVAL_MIRROR names {folder}, which is not a folder.")
    return sorted(file for file in Path(folder).resolve().rglob("*") if file.is_file() and os.access(file, os.R_OK))
