"""A project's lock: what is pinned, and pinning what is not."""

import threading
from collections.abc import Sequence
from pathlib import Path

from dsheval.digest import digest_of
from dsheval.errors import BadInput, Place, Problem
from dsheval.paths import FIXTURES, SPECS, cache_dir
from dsheval.sources import conda, data, digests, lockfile, plugins, wheel
from dsheval.sources.depot import Depot
from dsheval.sources.entry import Entry, Package
from dsheval.sources.failures import Uninstallable, mismatch
from dsheval.sources.wants import Want
from dsheval.spec.source import Source


class Lock:
    """Safe for threads. Only `ensure` and `renew` may start a process or open a connection."""

    def __init__(self, file: Path, home: Path, *, of_shipped: bool = False) -> None:
        self.file = file
        self.home = home
        self.entries = lockfile.read(file)
        self.of_shipped = of_shipped
        self._changes: dict[str, Entry | None] = {}
        self._turns: dict[str, threading.Lock] = {}

    @classmethod
    def beside(cls, spec_file: Path) -> "Lock":
        """Neither file need exist. What a shipped spec needs beyond the shipped lock is kept in the cache."""
        home = spec_file.absolute().parent.resolve()
        if home.is_relative_to(SPECS) or home.is_relative_to(FIXTURES):
            return cls(cache_dir() / lockfile.NAME, home, of_shipped=True)
        return cls(home / lockfile.NAME, home)

    def key(self, want: Want) -> str:
        try:
            return lockfile.key_of(want, self.home)
        except OSError as error:
            raise BadInput(f"A diff of {want.name} cannot be read: {error}") from error

    def pinned(self, want: Want) -> Entry | None:
        """The entry as the project's own lock has it."""
        key = self.key(want)
        if want.role == "tool":
            return lockfile.shipped().get(key)
        return (lockfile.shipped().get(key) if self.of_shipped else None) or self.entries.get(key)

    def entry(self, want: Want) -> Entry | None:
        """What would run now; None if it has to be locked first, which is also when its faults show."""
        try:
            return self.current(want)
        except Uninstallable:
            return None

    def current(self, want: Want) -> Entry | None:
        """As `entry`, but raises if the source itself is at fault."""
        for source in want.sources:
            if source.unpinned:
                raise Uninstallable(
                    f"{want.name} has no pinned version ({source.unpinned}). "
                    "Copy its spec, and name an exact version or commit."
                )
        return self._refreshed(want, self.pinned(want) or lockfile.shipped().get(self.key(want)))

    def ensure(self, want: Want, cache: Depot, frozen: bool = False) -> Entry:
        """Lock it if it is not locked. No digest in the lock changes, not even that of an edited `path` source."""
        if want.role == "tool":
            return conda.tool(want, cache)
        key = self.key(want)
        with self._turns.setdefault(key, threading.Lock()):
            pinned = self.pinned(want)
            entry = self.current(want)
            if pinned and entry:
                return entry
            if frozen and not (self.of_shipped and entry):
                cause = "asks for other dependencies than the locked ones" if pinned else "is not locked"
                message = f"{want.name} {cause}, and --frozen forbids locking it. Run `dsheval lock` first."
                raise BadInput(Problem(message, Place(self.file)))
            return self._put(key, entry or self._resolve(want, cache, self._earlier(want)))

    def renew(self, want: Want, cache: Depot, *, upgrade: bool = False) -> Entry:
        """Record its `path` sources as they are now. With `upgrade`, resolve and download it afresh."""
        upgrade = upgrade and not any(source.unpinned for source in want.sources)
        entry = self._resolve(want, cache, None) if upgrade else self.ensure(want, cache)
        return self._put(self.key(want), entry)

    def drop(self, key: str) -> None:
        self._changes[key] = None
        del self.entries[key]

    def save(self, *, create: bool = False) -> None:
        """Write what changed here over what the file holds now, as another process may have added to it.

        With `create`, a missing file is written even if it has no entry.
        """
        create = create and not self.file.exists()
        if not (self._changes or create):
            return
        with Depot().turn(digest_of(str(self.file))):
            before = lockfile.read(self.file)
            changes = dict(self._changes)
            after = {key: entry for key, entry in (before | changes).items() if entry}
            try:
                if create or _stored(after) != _stored(before):
                    lockfile.write(self.file, after)
            except OSError as error:
                raise BadInput(Problem(f"The lock cannot be written: {error.strerror}.", Place(self.file))) from error

    def _put(self, key: str, entry: Entry) -> Entry:
        self.entries[key] = self._changes[key] = entry
        return entry

    def _refreshed(self, want: Want, locked: Entry | None) -> Entry | None:
        if locked:
            self._check(want, locked)
        if want.role == "plugin":
            locked = plugins.current(want, self.home, locked)
        elif want.role == "data":
            locked = data.current(want, locked)
        return locked and locked.model_copy(update={"home": self.home})

    def _check(self, want: Want, locked: Entry) -> None:
        """An entry must be about what its key says, or a lock could swap a source behind the spec's back."""
        tops = plugins.named(locked) if want.role == "plugin" else locked.packages[: len(want.sources)]
        if not _describes(locked, tops, want, self.home):
            message = f"The entry for {want.name} does not describe it. Run `dsheval lock --upgrade {want.name}`."
            raise BadInput(Problem(message, Place(self.file)))
        for source, top in zip(want.sources, tops, strict=True):
            for digest in () if source.path else digests.stated(source):
                ours, theirs = digests.split(digest), digests.split(str(top.digest))
                if ours[0] == theirs[0] and ours != theirs:
                    raise mismatch(f"{want.name} in {self.file.name}", digest, str(top.digest))

    def _earlier(self, want: Want) -> Entry | None:
        """An entry for the same sources, perhaps under other diffs or scripts."""
        base = lockfile.base_of(want, self.home)
        known = [*self.entries.items(), *lockfile.shipped().items()]
        return self.pinned(want) or next((entry for key, entry in known if key.partition(" | ")[0] == base), None)

    def _resolve(self, want: Want, cache: Depot, earlier: Entry | None) -> Entry:
        if want.role == "plugin":
            root = want.root and self.ensure(want.root, cache)
            entry = plugins.resolve(want, self.home, cache, earlier).but(root=root, home=self.home)
            self._check(want, entry)  # `earlier` was not.
            return entry
        resolve = {"host": wheel.resolve, "data": data.resolve}.get(want.role, conda.resolve)
        return resolve(want, cache)


def _describes(locked: Entry, tops: Sequence[Package], want: Want, home: Path) -> bool:
    if (locked.role, locked.allowed, locked.skipped) != (want.role, want.allow_scripts, want.skip_scripts):
        return False
    labels = [lockfile.label(source, home) for source in want.sources]
    if want.role != "plugin":
        return bool(locked.packages) and all(_is_part(package, want, labels) for package in locked.packages)
    if (want.root or locked.root) and not (want.root and locked.root and _describes(locked.root, (), want.root, home)):
        return False
    places = [place for package in locked.packages for place in package.places]
    return (
        [top.source for top in tops] == labels
        and locked.bundles == tuple(top.name for top in tops)
        and len(set(places)) == len(places)
        and all(package.source in labels if package.source else package.digest for package in locked.packages)
        and all(map(_stands_for, tops, want.sources))
    )


def _is_part(package: Package, want: Want, labels: list[str]) -> bool:
    if want.role == "host":
        named = (package.name, package.version) == (wheel.PROJECT, want.specs[0])
    elif want.role == "data":
        named = bool(want.sources[0].path) or package.source == labels[0]
    else:
        named = f"/{package.name}-{package.version}-".lower() in str(package.file).lower()
    return named and bool(package.digest)


def _stands_for(top: Package, source: Source) -> bool:
    named = source.npm in (None, top.id) or bool(source.diffs)
    return named and top.name in top.places and bool(top.digest or source.path)


def _stored(entries: dict[str, Entry]) -> dict[str, object]:
    return {key: entry.model_dump() for key, entry in entries.items()}
