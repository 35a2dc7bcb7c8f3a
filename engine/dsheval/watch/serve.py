"""Running the board on loopback until the process is interrupted."""

import asyncio
import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from dsheval.errors import BadInput
from dsheval.watch.board import Board
from dsheval.watch.watcher import Watcher

HOST = "127.0.0.1"
DEFAULT_PORT = 8765


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """An interrupt cancels `serve`, which first ends the requests to models."""
        yield


@contextmanager
def listening(folder: Path, port: int | None) -> Iterator[socket.socket]:
    """A second board of one Watch would pay for every round twice."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".board.lock").acquire(blocking=False)
    except Timeout:
        raise BadInput(f"the board of {folder.name} is already running on these records; stop it first") from None
    with held, _bind(port) as listener:
        yield listener


def _bind(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _bind(0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise BadInput(f"cannot listen on port {port}: {cause}; choose another, or 0 for any free one") from error


async def serve(watcher: Watcher, listener: socket.socket) -> None:
    board = Board(watcher)
    config = uvicorn.Config(
        board.app(),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    watcher.start()
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        board.close()
        await watcher.close()
        await serving
