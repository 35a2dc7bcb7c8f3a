import asyncio
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from dsheval_sandbox import SandboxError, choose, container

OWNER = [sys.executable, str(Path(__file__).with_name("owner.py"))]


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


def leftovers(sandbox, home):
    found = [each for each in psutil.process_iter(["cmdline"]) if str(home) in " ".join(each.info["cmdline"] or ())]
    if sandbox.name == "docker":
        found += sandbox.api.containers(all=True, filters={"volume": str(home)})
    return found


@contextlib.asynccontextmanager
async def owner(mode, sandbox, rootfs, home):
    command = [*OWNER, mode, sandbox.name, rootfs, home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            await until(lambda: (home / "up").exists() or process.poll() is not None)
            assert len(leftovers(sandbox, home)) > 1
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("moment", ["starting", "running"])
async def test_repeated_cancellation_leaves_nothing(sandbox, bash, home, moment):
    task = asyncio.create_task(sandbox.run(bash(f"trap '' TERM; (while :; do echo >>log; done) & wait # {home}"), 600))
    await until(lambda: (home / "log").exists() if moment == "running" else len(asyncio.all_tasks()) > 3)
    if moment == "starting":
        await asyncio.sleep(0.02)
    while not task.done():
        task.cancel()
        await asyncio.sleep(0.001)
    assert task.cancelled()
    assert not leftovers(sandbox, home)


@pytest.mark.parametrize("signals", [[signal.SIGKILL], [signal.SIGINT] * 2], ids=["kill", "two-interrupts"])
async def test_no_sandbox_outlives_its_owner(sandbox, rootfs, home, signals):
    async with owner("hold", sandbox, rootfs, home) as process:
        for number in signals:
            process.send_signal(number)
            await asyncio.sleep(0.002)
        await until(lambda: not leftovers(sandbox, home))


@pytest.mark.parametrize("backend", ["docker"], indirect=True)
@pytest.mark.parametrize("guardian", ["lives", "dies"])
async def test_a_container_that_never_started_is_removed(sandbox, rootfs, home, bash, guardian):
    async with owner("create", sandbox, rootfs, home) as process:
        if guardian == "dies":
            for child in psutil.Process(process.pid).children():
                child.kill()
    if guardian == "dies":
        await choose("docker").run(bash(""), 60)
    await until(lambda: not leftovers(sandbox, home))


@pytest.mark.parametrize("backend", ["docker"], indirect=True)
async def test_a_lost_engine_is_an_error(sandbox, bash, home, monkeypatch):
    """The engine is reached through a forwarder, and only that goes away."""
    writers = []

    async def copy(reader, writer):
        with contextlib.suppress(ConnectionError), contextlib.closing(writer):
            while data := await reader.read(1 << 16):
                writer.write(data)

    async def forward(reader, writer):
        far_reader, far_writer = await asyncio.open_unix_connection(sandbox.address.removeprefix("unix://"))
        writers.append(writer)
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    monkeypatch.setattr(container.guardian, "guarding", lambda *names: contextlib.nullcontext())
    with tempfile.TemporaryDirectory() as folder:
        server = await asyncio.start_unix_server(forward, f"{folder}/engine")
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/engine")
        forwarded = await asyncio.to_thread(choose, "docker")
        with pytest.raises(SandboxError, match="engine was lost"):
            async with forwarded.open(bash("sleep 600")) as running:
                server.close()
                for writer in writers:
                    writer.transport.abort()
                outcomes = await asyncio.gather(running.wait(), running.stdio.readline(), return_exceptions=True)
    for left in sandbox.api.containers(all=True, filters={"volume": str(home)}):
        sandbox.api.remove_container(left["Id"], force=True)
    assert [type(outcome) for outcome in outcomes] == [SandboxError, SandboxError]


async def test_an_end_from_outside_is_no_exit_code(sandbox, bash, home):
    with pytest.raises(SandboxError, match="from outside"):
        async with sandbox.open(bash("sleep 600")) as running:
            if sandbox.name == "docker":
                sandbox.api.kill(running._process._name)
            else:
                running._process._bwrap.kill()
            pytest.fail(f"exit code {await running.wait()}")
    assert not leftovers(sandbox, home)


def test_an_ordinary_user_can_use_it(backend, rootfs):
    with tempfile.TemporaryDirectory() as folder:
        root, home = rootfs, Path(folder, "home")
        home.mkdir()
        if os.geteuid() == 0:
            Path(folder).chmod(0o755)
            copy = os.link if rootfs.stat().st_dev == home.stat().st_dev else shutil.copy2
            ignore = shutil.ignore_patterns("node_modules", "share")
            root = shutil.copytree(rootfs, Path(folder, "root"), symlinks=True, ignore=ignore, copy_function=copy)
            root.chmod(0o755)
        assert subprocess.check_output([*OWNER, "ordinary", backend, root, home]) == b"written\n"
