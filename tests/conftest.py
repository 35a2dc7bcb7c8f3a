import shutil
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from dsheval_sandbox import probe
from support import ROOT, need
from support.command import Cli

_probe = cache(probe)

settings.register_profile(
    "dsheval", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("dsheval")


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture(params=["bwrap", "docker"])
def backend(request):
    reason = _probe(request.param)
    need(reason is None, f"{request.param} ({reason})")
    return request.param


@pytest.fixture(scope="session")
def rootfs():
    from dsheval.paths import SPECS
    from dsheval.sources.cache import Cache
    from dsheval.sources.lock import Lock
    from dsheval.sources.wants import root_of

    want = root_of(None)
    return Cache(progress=False).get(want, Lock.beside(SPECS / "any.yaml").entry(want))


@pytest.fixture(scope="session")
def shared():
    """Public data that is not ours to commit, in a folder beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("no ../shared beside the checkout")
    return folder


@pytest.fixture(scope="session")
def shared_records(tmp_path_factory, worker_id):
    """One records folder for all workers, so that a shipped Run is played once however many tests apply it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "shared-records"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(program, "Chromium on PATH")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        yield browser
        browser.close()


@pytest.fixture
def model_server():
    from support.model_server import ModelServer

    servers = []

    def start(brain):
        servers.append(ModelServer(brain))
        return servers[-1]

    yield start
    for server in servers:
        server.close()
