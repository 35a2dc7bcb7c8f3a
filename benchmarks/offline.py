"""A network namespace with only loopback. Everything is measured in one, so nothing can be reached but the stand-in."""

import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_GET_FLAGS, _SET_FLAGS, _UP = 0x8913, 0x8914, 1
_REQUEST = struct.Struct("16sH22x")


def enter() -> None:
    """Call it in a new process, before it has threads."""
    uid, gid = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNET | (_CLONE_NEWUSER if uid else 0)):
        raise OSError(ctypes.get_errno(), "cannot make a network namespace")
    if uid:
        for name, text in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1")):
            Path("/proc/self", name).write_text(text)
    _flags(_SET_FLAGS, "lo", _UP)


def require() -> None:
    if [name for _, name in socket.if_nameindex() if _flags(_GET_FLAGS, name) & _UP] != ["lo"]:
        raise RuntimeError("this runs only in a network namespace with nothing but loopback")


def _flags(operation: int, interface: str, flags: int = 0) -> int:
    with socket.socket() as handle:
        return int(_REQUEST.unpack(fcntl.ioctl(handle, operation, _REQUEST.pack(interface.encode(), flags)))[1])
