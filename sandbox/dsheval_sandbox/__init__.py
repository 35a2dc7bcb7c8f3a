"""Runs a command with no network, no privileges and only the folders it is given, under Docker or bubblewrap."""

from importlib import import_module
from typing import TYPE_CHECKING

from dsheval_sandbox.backends import choose, probe, unenforced
from dsheval_sandbox.box import GATEWAY_PORT, Box, Finished, Limits, Mount, SandboxError
from dsheval_sandbox.trees import remove_tree

if TYPE_CHECKING:
    from dsheval_sandbox.running import Running
    from dsheval_sandbox.sandbox import Sandbox
    from dsheval_sandbox.stream import Exchange, Handler, Stream
else:
    # These need asyncio, which a caller that only plans should not pay for.
    _LAZY = {"Running": "running", "Sandbox": "sandbox", "Exchange": "stream", "Handler": "stream", "Stream": "stream"}

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


__all__ = [
    "GATEWAY_PORT",
    "Box",
    "Exchange",
    "Finished",
    "Handler",
    "Limits",
    "Mount",
    "Running",
    "Sandbox",
    "SandboxError",
    "Stream",
    "choose",
    "probe",
    "remove_tree",
    "unenforced",
]
