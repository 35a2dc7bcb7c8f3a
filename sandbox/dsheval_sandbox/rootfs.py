"""The root file system: which packages make it, how it is finished, and the few files around it."""

import platform
import shutil
from pathlib import Path

PREFIX = "/opt/rt"

_SYSROOT = "sysroot_linux-aarch64" if platform.machine() in ("aarch64", "arm64") else "sysroot_linux-64"
# DSH needs Node 22.19 and glibc 2.28; pnpm's command shims call sed.
PACKAGES = ("nodejs >=22.19,<23", "bash", "coreutils", "sed", f"{_SYSROOT} 2.28.*")

ENVIRONMENT = {"PATH": f"{PREFIX}/bin", "LD_LIBRARY_PATH": f"{PREFIX}/lib"}
HOSTNAME = "sandbox"
HOSTS = "hosts"  # Docker blanks an image's /etc/hosts, so this one is mounted there.
LINKS = {
    "/bin": f"{PREFIX}/bin",
    "/usr/bin": f"{PREFIX}/bin",
    "/lib": f"{PREFIX}/glibc",
    "/lib64": f"{PREFIX}/glibc",
}

_UNUSED = (
    HOSTS,
    "bin/sh",
    "*-conda*-linux-gnu",
    "conda-meta",
    "include",
    "man",
    "lib/*.a",
    "lib/cmake",
    "lib/pkgconfig",
    "lib/terminfo",
    "lib/node_modules/npm/docs",
    "lib/node_modules/npm/man",
    "share/doc",
    "share/info",
    "share/locale",
    "share/man",
    "share/terminfo",
)


def assemble(prefix: Path) -> None:
    """Finish and prune a prefix that was installed for PREFIX.

    No file is edited in place, as the installer may have hard-linked it from its own cache. No link is followed, as
    a lock from someone else chooses the packages.
    """
    for glibc in _found(prefix, "*-conda-linux-gnu/sysroot/lib64"):
        glibc.rename(prefix / "glibc")
    for pattern in _UNUSED:
        for path in _found(prefix, pattern):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
    for bash in _found(prefix, "bin/bash"):
        bash.with_name("sh").symlink_to(bash.name)
    (prefix / HOSTS).write_text(f"127.0.0.1 localhost {HOSTNAME}\n", encoding="ascii")


def _found(prefix: Path, pattern: str) -> list[Path]:
    prefix = prefix.resolve()
    # A glob for a plain name misses a link that leads nowhere.
    matches = (path for path in prefix.glob(f"{pattern}*") if path.match(pattern))
    return [path for path in matches if path.parent.resolve() == path.parent]


def etc_files(uid: int, gid: int) -> dict[str, bytes]:
    """What programs look up in /etc, with nothing of the host in it."""
    return {
        "/etc/passwd": f"sandbox:x:{uid}:{gid}::/tmp:/bin/bash\n".encode(),
        "/etc/group": f"sandbox:x:{gid}:\n".encode(),
        "/etc/nsswitch.conf": b"passwd: files\ngroup: files\nhosts: files\n",
    }
