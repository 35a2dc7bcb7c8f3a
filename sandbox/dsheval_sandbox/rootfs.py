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

    No file is edited in place, as the installer may have hard-linked it from its own cache.
    """
    for glibc in prefix.glob("*-conda-linux-gnu/sysroot/lib64"):
        glibc.rename(prefix / "glibc")
    for pattern in _UNUSED:
        for path in list(prefix.glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
    shell = prefix / "bin" / "sh"
    if not shell.is_symlink():
        shell.symlink_to("bash")
    (prefix / HOSTS).write_text(f"127.0.0.1 localhost {HOSTNAME}\n", encoding="ascii")


def etc_files(uid: int, gid: int) -> dict[str, bytes]:
    """What programs look up in /etc, with nothing of the host in it."""
    return {
        "/etc/passwd": f"sandbox:x:{uid}:{gid}::/tmp:/bin/bash\n".encode(),
        "/etc/group": f"sandbox:x:{gid}:\n".encode(),
        "/etc/nsswitch.conf": b"passwd: files\ngroup: files\nhosts: files\n",
    }
