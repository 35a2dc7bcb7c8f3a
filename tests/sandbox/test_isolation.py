import asyncio
import json
import os
import socket
import stat
import subprocess
import sys
import uuid

import psutil
import pytest

from dsheval_sandbox import Mount, SandboxError, bwrap, process, seccomp

MIB = 1 << 20


def container_of(sandbox, home):
    (found,) = sandbox.api.containers(all=True, filters={"volume": str(home)})
    return sandbox.api.inspect_container(found["Id"])


async def test_what_a_command_can_see_and_do(sandbox, node, tmp_path, monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "1")
    shared = tmp_path / "shared"
    shared.mkdir(mode=0o700)
    (shared / "file").touch(mode=0o600)
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"""
        const fs = require('fs'), os = require('os');
        const can = (act) => {{ try {{ act(); return true }} catch {{ return false }} }};
        const places = ['/', '/etc', '/dev', '/opt/rt', '/shared', '/tmp', '/dev/shm', '/home/u'];
        fs.copyFileSync('/bin/true', '/tmp/true');
        console.log(JSON.stringify({{
          env: process.env, user: os.userInfo().username, interfaces: Object.keys(os.networkInterfaces()),
          writable: places.filter((place) => can(() => fs.writeFileSync(place + '/new', ''))),
          readable: {["/shared/file", str(tmp_path), __file__]}.filter((path) => can(() => fs.accessSync(path, 4))),
          runs: can(() => require('child_process').execFileSync('/tmp/true')),
          tmp: ['/tmp', '/dev/shm'].map((place) => fs.statfsSync(place)).map((disk) => disk.blocks * disk.bsize),
          status: [1, 'self'].map((pid) => fs.readFileSync(`/proc/${{pid}}/status`, 'utf8')),
          direct: await fetch('http://127.0.0.1:{server.getsockname()[1]}').catch((error) => error.cause.code),
        }}));"""
        done = await sandbox.run(node(script, env={"PATH": "/mine"}, mounts=[Mount(shared, "/shared")], tmp=MIB), 60)
    seen = json.loads(done.stdout)
    for status in seen.pop("status"):
        assert all(field in status for field in ("CapEff:\t" + "0" * 16, "NoNewPrivs:\t1", "Seccomp:\t2"))
    assert seen == {
        "env": {"PATH": "/mine:/opt/rt/bin", "LD_LIBRARY_PATH": "/opt/rt/lib"},
        "user": "sandbox",
        "interfaces": ["lo"],
        "writable": ["/tmp", "/dev/shm", "/home/u"],
        "readable": ["/shared/file"],
        "runs": True,
        "tmp": [MIB, MIB],
        "direct": "ECONNREFUSED",
    }


async def test_the_host_sees_no_root_and_no_secret_and_the_limits_read_back(sandbox, bash, home):
    secret, marker = uuid.uuid4().hex, uuid.uuid4().hex
    box = bash(f"ulimit -Hd; read # {marker}", env={"KEY": secret}, memory=2048 * MIB, processes=99)
    async with sandbox.open(box) as running:
        data_limit = await running.stdio.readline()
        lines = {each: " ".join(each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"])}
        assert not any(secret in line for line in lines.values())
        (command,) = (each for each, line in lines.items() if marker in line)
        assert all(0 not in each.uids() + each.gids() for each in (command, *command.parents()[:2]))
        if sandbox.name == "docker":
            record = container_of(sandbox, home)
            assert secret not in json.dumps(record)
            assert [record["HostConfig"][key] for key in ("Memory", "MemorySwap", "PidsLimit")] == [1 << 31] * 2 + [99]
        else:
            assert int(data_limit) == 2048 * 1024
            assert MIB < running._process.memory_use() < 200 * MIB
    assert secret not in repr(box)


@pytest.mark.parametrize("backend", ["bwrap"], indirect=True)
async def test_the_memory_watch_ends_a_sandbox(sandbox, bash, monkeypatch):
    monkeypatch.setattr(bwrap._Bubble, "memory_use", lambda self: 1 << 40)
    done = await sandbox.run(bash("sleep 600"), 60)
    assert (done.code, done.overrun) == (137, "memory")


async def test_processes_are_limited(sandbox, node):
    script = """let count = 0;
    while (count < 80 && require('child_process').spawn('sleep', ['600']).on('error', () => {}).pid) count++;
    console.log(count); process.exit()"""
    assert 0 < int((await sandbox.run(node(script, processes=50), 60)).stdout) < 50


async def test_orphans_are_reaped(sandbox, bash):
    assert (await sandbox.run(bash("pid=$(true & echo $!); while [ -e /proc/$pid ]; do :; done"), 60)).code == 0


@pytest.mark.parametrize("planted", ["a", "a/file"])
async def test_a_planted_link_redirects_no_mount_and_no_change_of_owner(sandbox, bash, home, tmp_path, planted):
    outside, inner = tmp_path / "outside", tmp_path / "inner"
    outside.mkdir(mode=0o500)
    inner.mkdir()
    (inner / "file").write_text("inner\n")
    (home / planted).parent.mkdir(exist_ok=True)
    (home / planted).symlink_to(outside)
    (home / "kept").symlink_to(outside)
    before = outside.stat()
    mounts = [Mount(inner, "/home/u/a/b"), Mount(inner / "file", "/home/u/a/file")]
    done = await sandbox.run(bash("cat a/b/file a/file; touch a/b/new kept/new; touch a/new", mounts=mounts), 60)
    assert (done.code, done.stdout, done.stderr.count("cannot touch")) == (0, b"inner\ninner\n", 2)
    assert outside.stat() == before
    assert (home / "kept").is_symlink()


async def test_bad_mounts_are_refused(sandbox, bash, home, tmp_path):
    (home / "link").symlink_to(tmp_path)
    for mount, reason in [
        (Mount(home / "link" / "home", "/x"), "is a link"),
        (Mount(tmp_path / "absent", "/x"), "absent"),
        (Mount(tmp_path, "relative"), "full path"),
        (Mount(tmp_path, "/x/../proc"), "full path"),
        (Mount(tmp_path, "/bin/x"), "full path"),
        (Mount(tmp_path, "/home/u"), "Two mounts"),
        (Mount(tmp_path, "/opt/rt/absent"), "read-only"),
    ]:
        with pytest.raises(SandboxError, match=reason):
            await sandbox.run(bash("", mounts=[mount]), 60)


async def test_files_come_back_readable_and_without_set_id_bits(sandbox, bash, home):
    await sandbox.run(bash("mkdir d; touch d/f run; chmod 6755 run; chmod 0 d/f d ."), 60)
    modes = [stat.S_IMODE((home / name).stat().st_mode) for name in (".", "d", "d/f", "run")]
    assert modes == [0o700, 0o700, 0o400, 0o755]


async def test_a_killed_relay_ends_the_sandbox(sandbox, bash):
    async with sandbox.open(bash("read; kill -9 $PPID; sleep 600")) as running:
        running.stdio.close()
        assert await asyncio.gather(running.wait(), running.stdio.read()) == [137, b""]


async def test_a_relay_that_breaks_the_protocol_ends_the_sandbox(sandbox, bash, monkeypatch):
    faulty = process._relay() + "process.on('SIGUSR2', () => fs.writeSync(1, Buffer.alloc(64)));"
    monkeypatch.setattr(process, "_relay", lambda: faulty)
    done = await sandbox.run(bash("read; kill -USR2 $PPID; sleep 600"), 60)
    assert (done.code, done.overrun) == (137, "channel")


@pytest.mark.parametrize("backend", ["bwrap"], indirect=True)
def test_the_filter_refuses_key_rings_and_other_socket_families(backend, tmp_path):
    keyctl = seccomp.REFUSED["keyctl"][os.uname().machine == "aarch64"]
    script = f"""if True:
        import ctypes
        libc = ctypes.CDLL(None, use_errno=True)
        for call in (lambda: libc.syscall({keyctl}, -1), lambda: libc.socket(999, 1, 0), lambda: libc.socket(2, 1, 0)):
            print(ctypes.get_errno() if call() < 0 else 0)"""
    path = tmp_path / "filter"
    path.write_bytes(seccomp.program())
    with path.open() as program:
        command = [backend, "--ro-bind", "/", "/", "--unshare-all", "--seccomp", "0", sys.executable, "-c", script]
        assert subprocess.check_output(command, stdin=program).split() == [b"1", b"1", b"0"]
