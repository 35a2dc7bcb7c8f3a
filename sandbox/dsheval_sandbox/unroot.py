"""Run as a script by root: `unroot.py UID COUNT SOURCE... PROGRAM ARGUMENT...`.

Bubblewrap must start as an ordinary user for its processes to be one, and that user may be unable to reach the
folders to mount. So this binds source N at /tmp/N in a private mount namespace, drops root, and runs the program.
"""

import ctypes
import os
import sys

_CLONE_NEWNS = 0x20000
_MS_BIND, _MS_REC, _MS_SLAVE = 0x1000, 0x4000, 0x80000


def _main(uid: int, sources: list[str], command: list[str]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def check(result: int) -> None:
        if result:
            sys.exit(f"root may not make a mount namespace here: {os.strerror(ctypes.get_errno())}")

    def mount(source: str, target: str, kind: str, flags: int) -> None:
        check(libc.mount(source.encode(), target.encode(), kind.encode(), ctypes.c_ulong(flags), None))

    check(libc.unshare(_CLONE_NEWNS))
    mount("none", "/", "", _MS_REC | _MS_SLAVE)
    pinned = [f"/proc/self/fd/{os.open(source, os.O_PATH)}" for source in sources]
    mount("tmpfs", "/tmp", "tmpfs", 0)
    for number, source in enumerate(pinned):
        target = f"/tmp/{number}"
        # pathlib takes longer to import than all the rest takes to run.
        (os.mkdir if os.path.isdir(source) else os.mknod)(target)  # noqa: PTH112
        mount(source, target, "", _MS_BIND | _MS_REC)
    os.chdir("/")
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)
    os.execve(command[0], command, {})


if __name__ == "__main__":
    _end = 3 + int(sys.argv[2])
    _main(int(sys.argv[1]), sys.argv[3:_end], sys.argv[_end:])
