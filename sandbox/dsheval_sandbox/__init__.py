"""Runs a command with no network, no privileges and only the folders it is given, under Docker or bubblewrap."""

from dsheval_sandbox.backends import choose, probe, unenforced
from dsheval_sandbox.box import GATEWAY_PORT, Box, Finished, Limits, Mount, SandboxError
from dsheval_sandbox.running import Running
from dsheval_sandbox.sandbox import Sandbox
from dsheval_sandbox.stream import Exchange, Handler, Stream
from dsheval_sandbox.trees import remove_tree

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
