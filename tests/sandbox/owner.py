"""A process that owns a sandbox, for tests that end it or need it to be another user: MODE BACKEND ROOT HOME."""

import asyncio
import os
import sys
from pathlib import Path

from dsheval_sandbox import Box, Mount, choose, remove_tree

mode, backend, root, home = sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])


def box(script):
    return Box(root, ("bash", "--norc", "-c", script), {}, (Mount(home, "/home/u", writable=True),), "/home/u")


async def hold():
    # With the relay stopped, nothing inside can notice that the owner has gone.
    async with choose(backend).open(box(f"trap '' TERM; read; kill -STOP $PPID; touch up; sleep 600; : {home}")) as it:
        it.stdio.close()
        await it.wait()


async def create():
    sandbox = choose(backend)

    def stall(name):
        (home / "up").touch()
        sys.stdin.read()

    sandbox.api.start = stall
    await sandbox.run(box(""), 600)


async def ordinary():
    if os.geteuid() == 0:
        # Python may be installed where only root can read, so everything is loaded by a first run.
        await choose(backend).run(box(""), 60)
        os.chown(home, 4321, 4321)
        engine = Path(os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://"))
        os.setgroups([engine.stat().st_gid] if backend == "docker" else [])
        os.setgid(4321)
        os.setuid(4321)
    done = await choose(backend).run(box("mkdir -p a/b; echo written >a/b/c; chmod 0 a/b/c a/b a ."), 60)
    assert done.code == 0, done
    assert (home / "a/b/c").stat().st_uid == os.geteuid() != 0
    print((home / "a/b/c").read_text(), end="")
    (home / "a/b").chmod(0)
    remove_tree(home / "a")
    assert not list(home.iterdir())


asyncio.run({"hold": hold, "create": create, "ordinary": ordinary}[mode]())
