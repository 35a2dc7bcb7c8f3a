import asyncio
import functools
import inspect

import pytest

from dsheval_sandbox import GATEWAY_PORT, Box, Limits, Mount, choose

_choose = functools.cache(choose)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
    asyncio.run(asyncio.wait_for(pyfuncitem.obj(**arguments), 90))
    return True


@pytest.fixture
def sandbox(backend):
    return _choose(backend)


@pytest.fixture
def home(tmp_path):
    path = tmp_path / "home"
    path.mkdir(mode=0o700)
    return path


@pytest.fixture
def bash(rootfs, home):
    """Makes a box that runs a script with `home` at /home/u. Other keywords are limits."""

    def make(script, *, env=None, mounts=(), keep_orphans=False, program=("bash", "--norc", "-c"), **limits):
        mounts = (*mounts, Mount(home, "/home/u", writable=True))
        return Box(rootfs, (*program, script), env or {}, mounts, "/home/u", Limits(**limits), keep_orphans)

    return make


@pytest.fixture
def node(bash):
    """Like `bash`, for JavaScript that finds the gateway at `port` and `base`."""

    def make(script, **options):
        head = f"const port = {GATEWAY_PORT}, base = `http://localhost:${{port}}`;"
        return bash(f"{head} (async () => {{ {script} }})()", program=("node", "-e"), **options)

    return make
