"""The files of a folder that `npm pack` would take, less everything that belongs to an evaluation."""

import os
import re
import stat
from collections.abc import Container, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dsheval.paths import cache_dir
from dsheval.sources import archives, private
from dsheval.sources.archives import File, Files
from dsheval.sources.entry import NPM_NAME
from dsheval.sources.failures import Uninstallable
from dsheval.sources.manifest import FILE, Manifest

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NEVER = re.compile(
    r"\.git|\.svn|\.hg|CVS|\.npmrc|\.npmignore|\.gitignore|\.DS_Store|\._.*|\..*\.swp|.*\.orig|npm-debug\.log"
    r"|\.lock-wscript|\.wafpickle-.*|archived-packages",
    re.DOTALL,
)
_NEVER_AT_TOP = {"node_modules", "package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bun.lockb"}
_ALWAYS = re.compile(r"package\.json|(readme|copying|licen[cs]e)(\..*[^~$])?", re.IGNORECASE)
Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]  # by the folder that they start from, the innermost last


def pack_list(folder: Path) -> list[str]:
    """What `npm pack` would take, as sorted relative paths. Like npm, it follows no link."""
    manifest = manifest_of(folder)
    names = set(_own(folder, manifest))
    waiting, seen = list(manifest.bundled), set()
    while waiting:
        name = waiting.pop()
        inner = folder / "node_modules" / name
        if name not in seen and re.fullmatch(NPM_NAME, name) and _plain(folder, f"node_modules/{name}/{FILE}"):
            seen.add(name)
            waiting += manifest_of(inner).table("dependencies")
            names.update(f"node_modules/{name}/{path}" for path in _walk(inner, "", (), bundled=True))
    return sorted(names)


def read_folder(folder: Path, home: Path) -> Files:
    """A `path` source. `home` is the folder of the spec, which may name task files in it."""
    folder = folder.resolve()
    try:
        names = private.without(folder, pack_list(folder), home)
        statuses = {name: (folder / name).lstat() for name in names}
        if sum(status.st_size for status in statuses.values()) > archives.MAX_BYTES:
            raise Uninstallable(f"{folder} holds over {archives.MAX_BYTES >> 20:,} MiB. List its `files` in {FILE}.")
        return {
            name: File((folder / name).read_bytes(), bool(s.st_mode & stat.S_IXUSR)) for name, s in statuses.items()
        }
    except OSError as error:
        raise Uninstallable(f"{folder} cannot be read: {error}") from error


def manifest_of(folder: Path) -> Manifest:
    if not _plain(folder, FILE):
        raise Uninstallable(f"{folder} has no {FILE}." if folder.is_dir() else f"{folder} does not exist.")
    return Manifest.parse((folder / FILE).read_bytes(), str(folder))


def _plain(folder: Path, name: str) -> bool:
    """A regular file in the folder, with no link on the way to it."""
    path = folder.resolve() / name
    return "\0" not in name and path.is_relative_to(folder.resolve()) and path.resolve() == path and path.is_file()


def _own(folder: Path, manifest: Manifest) -> Iterator[str]:
    named = [manifest.text("main"), manifest.text("browser"), *manifest.programs.values()]
    if isinstance(manifest.fields.get("files"), list):
        yield from _listed(folder, manifest.texts("files"))
    else:
        # npm enters an ignored folder to reach `main`, and then takes the rest of it too.
        entered = {str(parent) for name in named for parent in Path(name).parents}
        yield from _walk(folder, "", _with_ignores(folder, "", (), entered))
    always = [path.name for path in folder.iterdir() if _ALWAYS.fullmatch(path.name)]
    for name in map(os.path.normpath, named + always):
        if _plain(folder, name) and not os.path.isabs(name) and not any(map(_NEVER.fullmatch, name.split("/"))):  # noqa: PTH117
            yield name


def _listed(folder: Path, listed: list[str]) -> Iterator[str]:
    patterns = []
    for entry in listed:
        sign, path = ("!", entry[1:]) if entry.startswith("!") else ("", entry)
        path = path.removeprefix("./").lstrip("/")
        path = "*" if path in ("", ".") else path
        anchor = "" if sign and "/" not in path.rstrip("/") else "/"  # Only a bare exclusion acts at any depth.
        patterns += [f"{sign}{anchor}{choice}" for choice in _alternatives(path)]
        if _plain(folder, path) and not sign and not any(map(_NEVER.fullmatch, path.split("/"))):
            yield path
    wanted = _spec(patterns)
    yield from (name for name in _walk(folder, "", ()) if wanted.match_file(name))


def _alternatives(pattern: str) -> list[str]:
    """`*.{js,mjs}` as two patterns."""
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) + len(waiting) < 1000:
        pattern = waiting.pop()
        if braces := re.search(r"\{([^{}]*,[^{}]*)\}", pattern):
            waiting += [pattern[: braces.start()] + choice + pattern[braces.end() :] for choice in braces[1].split(",")]
        else:
            done.append(pattern)
    return done


def _spec(lines: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise Uninstallable(f"A pattern in `files` or an ignore file is malformed: {error}") from error


def _with_ignores(top: Path, folder: str, rules: Rules, entered: Container[str] = ()) -> Rules:
    for name in (".npmignore", ".gitignore"):
        if (file := top / folder / name).is_file():
            lines = file.read_text("utf-8-sig", "replace").splitlines()
            undone = ([line, f"!/{name}/"] if (name := line.strip("/ ")) in entered else [line] for line in lines)
            return (*rules, (folder, _spec([line for pair in undone for line in pair])))
    return rules


def _ignored(name: str, rules: Rules) -> bool:
    verdicts = (spec.check_file(name.removeprefix(base)).include for base, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _walk(top: Path, start: str, rules: Rules, *, bundled: bool = False) -> Iterator[str]:
    waiting = [(start, rules)]
    cache = cache_dir()
    count = 0
    while waiting:
        folder, rules = waiting.pop()
        with os.scandir(top / folder) as children:
            for child in children:
                name = folder + child.name
                if (count := count + 1) > archives.MAX_ENTRIES:
                    raise Uninstallable(f"{top} has over {archives.MAX_ENTRIES:,} entries. Add an .npmignore.")
                if _NEVER.fullmatch(child.name) or (name in _NEVER_AT_TOP and not bundled):
                    continue
                if child.is_file(follow_symlinks=False) and not _ignored(name, rules):
                    yield name
                elif child.is_dir(follow_symlinks=False) and not (
                    _ignored(f"{name}/", rules) or top / name == cache or private.is_workings(top / name)
                ):
                    waiting.append((f"{name}/", _with_ignores(top, f"{name}/", rules)))
