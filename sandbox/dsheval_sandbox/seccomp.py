"""A system call filter for bubblewrap, for the ways out that namespaces leave open. Docker brings its own."""

import errno
import platform
import socket
import struct

from dsheval_sandbox.box import SandboxError

_MACHINES = ("x86_64", "aarch64")
_ARCHITECTURE = (0xC000003E, 0xC00000B7)
_SOCKET = (41, 198)
# The user's key ring is inherited by every process, and io_uring can open sockets without calling socket().
REFUSED = {
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "ptrace": (101, 117),
    "process_vm_writev": (311, 271),
    "perf_event_open": (298, 241),
    "bpf": (321, 280),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
}
# Others, such as a virtual machine's sockets to its host, need not stay inside a network namespace.
_FAMILIES = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, 16)  # The last is netlink, which lists interfaces.
_X32_CALLS = 0x40000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _FIRST_ARGUMENT_AT = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x50000 | errno.EPERM


def program() -> bytes:
    """The filter, as classic BPF."""
    if platform.machine() not in _MACHINES:
        raise SandboxError(f"The bubblewrap sandbox runs on {' and '.join(_MACHINES)} only. Install and start Docker.")
    machine = _MACHINES.index(platform.machine())
    steps = [_step(_LOAD, _ARCHITECTURE_AT), _unless(_ARCHITECTURE[machine], _FAIL), _step(_LOAD, _NUMBER_AT)]
    steps.append(_when(_IF_AT_LEAST, _X32_CALLS, _FAIL))
    steps += [_when(_IF_EQUAL, numbers[machine], _FAIL) for numbers in REFUSED.values()]
    steps += [_unless(_SOCKET[machine], _ALLOW), _step(_LOAD, _FIRST_ARGUMENT_AT)]
    steps += [_when(_IF_EQUAL, family, _ALLOW) for family in _FAMILIES]
    return b"".join((*steps, _step(_RETURN, _FAIL)))


def _step(operation: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", operation, skip_if_true, skip_if_false, value)


def _when(test: int, value: int, verdict: int) -> bytes:
    return _step(test, value, skip_if_false=1) + _step(_RETURN, verdict)


def _unless(value: int, verdict: int) -> bytes:
    return _step(_IF_EQUAL, value, skip_if_true=1) + _step(_RETURN, verdict)
