"""Gives the bytes that a lock entry names, and never any others."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from dsheval.sources import conda, data, plugins, remote, seals, wheel
from dsheval.sources.depot import Depot
from dsheval.sources.entry import Entry
from dsheval.sources.wants import BWRAP, Want
from dsheval.spec.source import Source

if TYPE_CHECKING:
    from dsheval_sandbox import Sandbox


class Cache(Depot):
    """`allow_origins` are the Run's: local stand-ins from which a `url` source may come."""

    def tree_of(self, entry: Entry) -> Path:
        return self.trees / conda.tree_key(entry)

    def has(self, entry: Entry) -> bool:
        """Whether it was installed. Only `get` checks the bytes."""
        if entry.role == "data":
            return self.path(entry.downloads[0]).exists()
        return seals.file_of(self.tree_of(entry)).exists()

    def get(self, want: Want, entry: Entry, sandbox: "Sandbox | None" = None) -> Path:
        """The root folder, DSH's folder, a plugin's `node_modules`, a data file or a tool's program."""
        for download in entry.downloads:
            with suppress(OSError):
                os.utime(self.path(download))  # So that gc sees it in use.
        match want.role:
            case "root":
                return conda.get(want, entry, self)
            case "tool":
                return conda.get(want, entry, self) / "bin" / want.name
            case "host":
                return wheel.get(want, entry, self)
            case "plugin":
                return plugins.get(want, entry, self, sandbox)
            case "data":
                return data.get(want, entry, self)

    def local(self, want: Want, entry: Entry) -> Path | None:
        """A data file, if it can be had with no connection."""
        return data.local(want, entry, self)

    def bwrap(self) -> Path:
        return self.get(BWRAP, conda.tool(BWRAP, self))

    def tarball(self, source: Source) -> Path:
        """The archive that a source names, unopened, and checked against any digest that the source states."""
        return remote.first_fetch(source, self)[0]
