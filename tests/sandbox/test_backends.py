import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dsheval_sandbox import SandboxError, choose, probe, unenforced


@pytest.fixture
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")


@pytest.mark.parametrize("backend", ["docker"], indirect=True)
def test_docker_is_preferred(backend):
    assert choose(None).name == backend


@pytest.mark.parametrize("backend", ["bwrap"], indirect=True)
def test_bubblewrap_is_fetched_when_nothing_is_installed(backend, no_engine, monkeypatch, tmp_path):
    installed = Path(shutil.which("bwrap"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert choose(None, lambda: installed).name == "bwrap"
    with pytest.raises(SandboxError, match=r"(?s)Install and start Docker.*Install the package `bubblewrap`"):
        choose(None)


def test_refused_namespaces_are_explained(monkeypatch, tmp_path):
    program = tmp_path / "usr" / "bin" / "bwrap"
    program.parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\n[ "$1" = --version ] && echo bubblewrap 0.11.0 && exit\necho Denied >&2; exit 1\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    assert "(Denied). It needs unprivileged user namespaces" in probe("bwrap")


def test_a_remote_engine_is_refused(monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "ssh://elsewhere.test")
    assert "must run on this machine" in probe("docker")


def test_an_unknown_name_is_refused():
    with pytest.raises(SandboxError, match="docker or bwrap"):
        choose("none")


def test_inexact_limits_are_stated(monkeypatch):
    assert "memory" not in "".join(unenforced("docker"))
    assert "memory" in "".join(unenforced("bwrap"))
    monkeypatch.setattr("platform.release", lambda: "5.4.0-generic")
    assert "number of processes" in unenforced("bwrap")[-1]


def test_planning_imports_nothing_heavy():
    script = "import sys, dsheval_sandbox as s; s.unenforced(None); print({'docker', 'h2', 'asyncio'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"set()\n"
