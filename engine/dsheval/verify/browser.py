"""This machine's Chromium, in a sandbox of its own whose only way out leads to one web app."""

import asyncio
import contextlib
import os
import re
import subprocess
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from dsheval.errors import Fault
from dsheval.records.base import Record
from dsheval.text import one_line
from dsheval_sandbox import GATEWAY_PORT, Box, Exchange, Mount, Sandbox, Stream
from dsheval_sandbox.rootfs import LINKS

VARIABLE = "DSHEVAL_CHROMIUM"
# The programs themselves. What stands on PATH is a shell script that needs the rest of the system.
_PLACES = (
    "/usr/lib/chromium/chromium",
    "/usr/lib64/chromium-browser/chromium-browser",
    "/usr/lib/chromium-browser/chromium-browser",
    "/opt/google/chrome/chrome",
)
_FONTS = ("/etc/fonts", "/usr/share/fonts")
_DRIVER = Path(__file__).with_name("page.mjs")
_SECONDS = 120


class NoBrowser(Exception):
    pass


class Visit(Record):
    browser: str
    ready: bool
    text: str
    errors: tuple[str, ...]
    facts: tuple[str, ...]


@dataclass(frozen=True)
class Chromium:
    program: Path

    @property
    def stamp(self) -> str:
        status = self.program.stat()
        return f"{self.program} {status.st_size} {status.st_mtime_ns}"

    def mounts(self) -> tuple[Mount, ...]:
        """It needs a newer C library than the locked root has, so the system's library folders are lent to it."""
        listing = subprocess.run(["ldd", self.program], capture_output=True, text=True, check=False).stdout
        libraries = {name: Path(path).resolve().parent for name, path in re.findall(r"(\S+) => (/\S+)", listing)}
        if "libc.so.6" not in libraries or "not found" in listing:
            raise Fault(f"{self.program} lacks a library that it needs; `ldd` names it")
        folders = {*libraries.values(), self.program.parent, *filter(Path.is_dir, map(Path, _FONTS))}
        outermost = sorted(folder for folder in folders if folders.isdisjoint(folder.parents))
        return (*(Mount(folder, str(folder)) for folder in outermost), Mount(libraries["libc.so.6"], LINKS["/lib64"]))


def find_chromium() -> Chromium:
    chosen = os.environ.get(VARIABLE)
    for place in map(Path, [chosen] if chosen else _PLACES):
        with contextlib.suppress(OSError), place.open("rb") as program:
            if program.read(4) == b"\x7fELF":
                return Chromium(place.resolve())
    if chosen:
        raise NoBrowser(f"{VARIABLE} names {chosen}, which is not a Linux program")
    raise NoBrowser(f"no Chromium was found; install it, or set {VARIABLE} to its program")


async def visit(
    chromium: Chromium, sandbox: Sandbox, root: Path, url: str, state: str, dial: Callable[[], Awaitable[Stream]]
) -> Visit:
    """Load a page until the JavaScript expression `state` says that it is done. Every connection goes to `dial`."""

    async def tunnel(exchange: Exchange) -> None:
        if exchange.method != "CONNECT":
            return
        app = await dial()
        exchange.respond(200, {})
        await asyncio.gather(_copy(exchange, app), _copy(app, exchange))

    mounts = (*await asyncio.to_thread(chromium.mounts), Mount(_DRIVER, "/opt/page.mjs"))
    command = ("node", "/opt/page.mjs", str(chromium.program), url, state, str(GATEWAY_PORT))
    finished = await sandbox.run(Box(root, command, {"HOME": "/tmp"}, mounts, "/tmp"), _SECONDS, tunnel)
    try:
        return Visit.model_validate_json(finished.stdout)
    except ValidationError:
        why = "it ran out of time" if finished.timed_out else finished.overrun or one_line(finished.stderr[-400:], 400)
        raise Fault(f"Chromium could not load the web app: {why}") from None


async def _copy(source: Stream, target: Stream) -> None:
    with contextlib.suppress(ConnectionError):
        while data := await source.read():
            await target.write(data)
    target.close()
