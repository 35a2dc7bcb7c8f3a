"""Nothing runs on, or reaches out, unasked."""

import asyncio
import json
import subprocess
import sys
import uuid

import pytest

from dsheval.host.profile import Profile, Runtime, box_for
from dsheval.net.guard import Guard, Refused
from dsheval_sandbox import Box, Mount, choose
from support.runs import GO, chat_spec, echo, sandboxed_processes

WATCHED = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        address = arguments[:2] if event == "socket.getaddrinfo" else arguments[1]
        if address != ("127.0.0.1", PORT):
            print("unasked:", event, address, file=sys.stderr)
            raise OSError("refused by the test")
sys.addaudithook(watch)
from dsheval.cli import main
main()
"""


def test_a_timeout_also_ends_a_detached_child(backend, rootfs, tmp_path):
    child = "trap '' TERM HUP; while :; do echo more >>/work/log; sleep 0.05; done"
    script = f"""process.on('SIGTERM', () => {{}})
        require('child_process').spawn('bash', ['-c', {json.dumps(child)}], {{detached: true, stdio: 'ignore'}})
        setInterval(() => require('fs').existsSync('/work/log') && console.log('writing'), 20)"""
    mark, work = uuid.uuid4().hex, tmp_path / "work"
    work.mkdir()
    box = Box(rootfs, ("node", "-e", script), {"MARK": mark}, (Mount(work, "/work", writable=True),), "/work")

    async def overrun():
        async with choose(backend).open(box) as running:
            await running.stdio.readline()
            assert len(sandboxed_processes(mark)) > 1
            async with asyncio.timeout(0.1):
                await running.wait()

    with pytest.raises(TimeoutError):
        asyncio.run(overrun())
    assert not sandboxed_processes(mark)


def test_applying_and_reporting_connect_to_nothing_but_the_model(cli, model_server, tmp_path):
    server = model_server(echo)
    spec, script = chat_spec(tmp_path, server.url, 1), WATCHED.replace("PORT", str(server.server_port))
    for words in (("apply", spec, "--yes"), ("report", spec)):
        command = [sys.executable, "-c", script, *words]
        ran = subprocess.run(command, cwd=tmp_path, env=cli.env(GO), capture_output=True, text=True, check=True)
        assert "unasked" not in ran.stderr
    assert len(server.requests) == 1


def test_no_patch_switches_dshs_telemetry_back_on(tmp_path):
    (tmp_path / "deepseek-harness-sdk-runtime-x").touch()
    profile = Profile(patches=("- {id: session-telemetry-otel, disabled: false}",))
    box = box_for(Runtime(tmp_path, tmp_path, "0.1.5rc1"), profile, tmp_path / "state", tmp_path / "scratch")
    (last,) = (tmp_path / "scratch").rglob(box.command[-1].rpartition("/")[2])
    assert {"id": "session-telemetry-otel", "disabled": True} in json.loads(last.read_text())
    assert box.env["DSH_TELEMETRY_DISABLED"] == "1"


@pytest.mark.parametrize("address", ["::ffff:127.0.0.1", "::ffff:7f00:1", "::ffff:100.64.0.1"])
def test_a_private_address_in_ipv6_form_is_refused(address):
    async def never(*where):
        pytest.fail(f"{where} was looked up or dialled")

    with pytest.raises(Refused):
        asyncio.run(Guard((), never, never).dial(address, 80))
