"""A plugin's work tree: which files it has, copies of it, and its tarball."""

import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dsheval.atomic import replace
from dsheval.digest import digest_of, file_digest
from dsheval.errors import BadInput, Fault, Place, Problem
from dsheval.paths import cache_dir
from dsheval.scratch import scratch_folder
from dsheval.sources import private
from dsheval.sources.failures import Uninstallable
from dsheval.sources.packlist import manifest_of, pack_list
from dsheval.text import one_line
from dsheval.verify.candidate import MOST_BYTES, MOST_ENTRIES
from dsheval.verify.contents import is_private
from dsheval_sandbox import Box, Mount, Sandbox

_PACK_SECONDS = 300
# npm 10 runs `prepare` in spite of --ignore-scripts, so its scripts also get a shell that does nothing.
_PACK = ("npm", "pack", "--ignore-scripts", "--script-shell=/bin/true", "--offline", "--pack-destination=/ws/out")
_SAMPLES = (".example", ".sample", ".template")
NPM_ENV = {"HOME": "/tmp", "npm_config_update_notifier": "false", "npm_config_fund": "false", "CI": "true"}


@dataclass(frozen=True)
class Tree:
    folder: Path
    files: dict[str, str]  # digests by path
    withheld: tuple[str, ...]  # keys, specs and records that `npm pack` would take, and that no sandbox gets

    @property
    def digest(self) -> str:
        return digest_of(self.files, [name for name in self.files if os.access(self.folder / name, os.X_OK)])

    def copy_to(self, target: Path) -> None:
        for name in self.files:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.folder / name, target / name)


def read_tree(folder: Path, home: Path, apart: Iterable[Path], *, is_package: bool = True) -> Tree:
    """`home` is the spec's folder, and `apart` are dsheval's own folders, which may lie inside the tree."""
    folder, skipped = folder.resolve(), {cache_dir(), *(path.resolve() for path in apart)}
    try:
        if is_package and not all(map(manifest_of(folder).text, ("name", "version"))):
            raise BadInput(
                Problem("npm packs nothing without a `name` and a `version`", Place(folder / "package.json"))
            )
        listed = pack_list(folder) if is_package else []
        packed = [name for name in listed if skipped.isdisjoint((folder / name).parents)]
    except Uninstallable as error:
        raise BadInput(str(error)) from None
    names = sorted({*packed, *_walk(folder, skipped)})
    allowed = {*private.without(folder, names, home), *(name for name in names if name.endswith(_SAMPLES))}
    files = {name: file_digest(folder / name) for name in names if name in allowed and not is_private(name)}
    return Tree(folder, files, tuple(name for name in packed if name not in files))


def _walk(top: Path, skipped: set[Path]) -> Iterator[str]:
    """Regular files only, as npm follows no link."""
    count = size = 0
    for folder, inner, names in os.walk(top):
        here = Path(folder)
        inner[:] = [name for name in inner if not _apart(here / name, skipped)]
        for path in (here / name for name in names):
            if not path.is_symlink() and path.is_file():
                count, size = count + 1, size + path.stat().st_size
                if count > MOST_ENTRIES or size > MOST_BYTES:
                    limit = f"{MOST_ENTRIES:,} files or {MOST_BYTES >> 20} MiB"
                    raise BadInput(Problem(f"this folder holds over {limit}; verify its tarball instead", Place(top)))
                yield path.relative_to(top).as_posix()


def _apart(folder: Path, skipped: set[Path]) -> bool:
    return folder.name in (".git", "node_modules") or folder in skipped or private.is_workings(folder)


async def pack(tree: Tree, sandbox: Sandbox, root: Path, store: Path) -> str:
    """Run the real `npm pack` on a copy. The tarball is kept in `store` under its digest, which is returned."""
    with scratch_folder() as scratch:
        tree.copy_to(scratch / "package")
        (scratch / "out").mkdir()
        box = Box(root, _PACK, NPM_ENV, (Mount(scratch, "/ws", writable=True),), "/ws/package")
        finished = await sandbox.run(box, _PACK_SECONDS)
        made = [path for path in (scratch / "out").iterdir() if not path.is_symlink() and path.is_file()]
        if finished.code or len(made) != 1:
            raise Fault(f"`npm pack` failed: {finished.overrun or one_line(finished.stderr, 400)}")
        digest = file_digest(made[0])
        replace(store / f"{digest}.tgz", made[0].read_bytes())
    return digest
