import asyncio
import random
from dataclasses import replace

import pytest

from dsheval_sandbox import Mount, SandboxError

MIB = 1 << 20


async def everything(stream):
    data = bytearray()
    await stream.copy_to(data.extend)
    return bytes(data)


async def test_run_gives_code_and_output_though_an_orphan_holds_the_pipe(sandbox, bash):
    done = await sandbox.run(bash("cat; sleep 600 & echo out; echo err >&2; exit 3"), 60)
    assert (done.code, done.stdout, done.stderr, done.timed_out, done.overrun) == (3, b"out\n", "err\n", False, None)


async def test_a_missing_command_is_127(sandbox, bash):
    done = await sandbox.run(replace(bash(""), command=("absent",)), 60)
    assert done.code == 127
    assert "absent" in done.stderr


async def test_streams_carry_many_windows_and_half_close(sandbox, bash):
    data = random.Random(0).randbytes(3 * MIB)
    async with sandbox.open(bash("cat; cat <&3 >&3; printf last")) as running:

        async def send(stream):
            await stream.write(data)
            stream.close()

        sending = asyncio.gather(send(running.stdio), send(running.control))
        assert await asyncio.gather(everything(running.stdio), everything(running.control)) == [data + b"last", data]
        await sending
        assert await running.wait() == 0
        with pytest.raises(ConnectionError):
            await running.stdio.write(b"more")


async def test_an_unread_stream_holds_back_only_its_writer(sandbox, bash):
    async with sandbox.open(bash("yes & read -u 3 word; echo $word >&3; wait")) as running:
        writing = asyncio.create_task(running.stdio.write(bytes(32 * MIB)))
        await running.control.write(b"ping\n")
        assert await running.control.readline() == b"ping\n"
        assert not writing.done()
        await running.kill()
        with pytest.raises(ConnectionError):
            await writing
        assert len(await everything(running.stdio)) <= MIB


async def test_a_signal_reaches_the_command_and_output_outlasts_it(sandbox, bash):
    async with sandbox.open(bash("trap 'echo flushed; printf end; exit 7' TERM; echo up; sleep 600 & wait")) as running:
        assert await running.stdio.readline() == b"up\n"
        await running.signal("SIGTERM")
        assert await running.wait() == 7
        assert [await running.stdio.readline() for _ in range(3)] == [b"flushed\n", b"end", b""]


async def test_kill_flushes_nothing_and_drops_a_cut_line(sandbox, bash, home):
    async with sandbox.open(bash("trap 'touch flushed' TERM EXIT; printf 'up\\nhalf'; sleep 600 & wait")) as running:
        assert await running.stdio.readline() == b"up\n"
        await running.kill()
        assert await running.wait() == 137
        assert await running.stdio.readline() == b""
    assert running.overrun is None
    assert not list(home.iterdir())


async def test_a_timeout_ends_a_command_that_ignores_signals(sandbox, bash):
    done = await sandbox.run(bash("trap '' TERM; sleep 600"), 0.1)
    assert (done.code, done.timed_out) == (137, True)


async def test_dial(sandbox, node):
    script = """require('net').createServer({allowHalfOpen: true}, (socket) => socket.pipe(socket))
        .listen(4000, '127.0.0.1', () => console.log('up'))"""
    async with sandbox.open(node(script)) as running:
        await running.stdio.readline()
        stream = await running.dial(4000)
        await stream.write(b"hello")
        stream.close()
        assert await everything(stream) == b"hello"
        with pytest.raises(ConnectionRefusedError):
            await running.dial(4001)


async def test_second_commands_see_what_the_first_left(sandbox, bash):
    async with sandbox.open(bash("sleep 600 & echo $! >/tmp/pid", env={"A": "1"}, keep_orphans=True)) as running:
        assert await running.wait() == 0
        seen = await running.run(("bash", "-c", "cat /proc/$(</tmp/pid)/comm; echo $A >&2; exit 4"), 60)
        assert (seen.code, seen.stdout, seen.stderr, seen.timed_out) == (4, b"sleep\n", "1\n", False)
        assert (await running.run(("absent",), 60)).code == 127
        for seconds in (0, 0.3):  # before and after its streams have opened
            assert (await running.run(("sleep", "601"), seconds)).timed_out
        gone = 'while [[ $(cat /proc/[0-9]*/cmdline | tr -d "\\0") == *sleep60[1]* ]]; do :; done'
        assert (await running.run(("bash", "-c", gone), 20)).code == 0


@pytest.mark.parametrize(("size", "overrun"), [(MIB, None), (MIB + 1, "output")])
async def test_output_limit(sandbox, bash, size, overrun):
    done = await sandbox.run(bash(f"head -c {size} /dev/zero", output=MIB), 60)
    assert done.overrun == overrun
    assert len(done.stdout) <= MIB if overrun else len(done.stdout) == MIB


async def test_a_long_line_is_never_returned(sandbox, bash):
    async with sandbox.open(bash("printf '%099d\\n%0100d\\nnext\\n' 0 0; sleep 600", line=100)) as running:
        assert [len(await running.stdio.readline()) for _ in range(3)] == [100, 0, 0]
        assert await running.wait() == 137
    assert running.overrun == "output"


async def test_long_stderr_keeps_head_and_tail(sandbox, bash):
    done = await sandbox.run(bash("{ echo first; head -c 3000000 /dev/zero; echo last; } >&2"), 60)
    assert done.stderr.startswith("first\n")
    assert done.stderr.endswith("last\n")
    assert f"[{3000011 - 65536} bytes cut]" in done.stderr


async def test_many_files_overrun_the_disk_and_one_file_cannot(sandbox, bash, home):
    done = await sandbox.run(bash("for n in 1 2; do head -c 2M /dev/zero >$n; done; sleep 600", disk=MIB), 60)
    assert (done.overrun, done.timed_out) == ("disk", False)
    assert (home / "1").stat().st_size == MIB


async def test_a_disk_overrun_at_the_very_end_is_seen(sandbox, bash):
    assert (await sandbox.run(bash("touch {1..300}", disk=MIB), 60)).overrun == "disk"


async def test_a_root_that_cannot_start_is_an_error(sandbox, bash, tmp_path):
    root = tmp_path / "root"
    (root / "bin").mkdir(parents=True)
    (root / "bin" / "node").touch()
    (root / "hosts").touch()
    with pytest.raises(SandboxError, match="bash"):
        await sandbox.run(replace(bash(""), root=root), 60)


async def test_a_bad_variable_is_named_but_not_shown(sandbox, bash):
    with pytest.raises(SandboxError, match="KEY") as caught:
        await sandbox.run(bash("", env={"KEY": "hunter\0two"}), 60)
    assert "hunter" not in str(caught.value)


async def test_a_snapshot_starts_the_relay_and_an_unfit_one_is_passed_over(sandbox, bash, tmp_path):
    kept = tmp_path / "kept"
    kept.mkdir()
    async with sandbox.open(bash("read", mounts=[Mount(kept, "/opt/kept", writable=True)])) as running:
        await running.save_snapshot("/opt/kept")
    box = replace(bash("head -c 100 /proc/$PPID/cmdline", mounts=[Mount(kept, "/opt/kept")]), snapshots="/opt/kept")
    assert b"\0--snapshot-blob\0" in (await sandbox.run(box, 60)).stdout

    (file,) = kept.iterdir()
    file.write_bytes(file.read_bytes().replace(b"linux", b"other", 1))
    assert b"\0-e\0" in (await sandbox.run(box, 60)).stdout
