"""The starter that `init` writes, applied without root."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from dsheval.sources.cache import Cache
from dsheval.sources.lock import Lock
from dsheval.sources.wants import wants
from dsheval.spec.load import load, locate
from dsheval_sandbox import choose
from support import ROOT, need

USER = 4321


@pytest.fixture(scope="module")
def home():
    """Under root, a home for USER with a copy of the installed sources, so that nothing is fetched twice."""
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:
            setup, cache = load(locate(Path("quickstart"))).setup(), Cache(progress=False)
            trees = Path(folder, ".cache/dsheval/trees")
            trees.mkdir(parents=True)
            for want in wants(setup):
                cache.get(want, entry := Lock.beside(setup.file).entry(want))
                tree = cache.tree_of(entry)
                subprocess.run(["cp", "-a", tree, tree.with_suffix(".seal"), trees], check=True)
            subprocess.run(["chown", "-hR", f"{USER}:{USER}", folder], check=True)
        yield Path(folder)


def as_user(home, backend):
    """Python or the checkout may lie below a folder that only root can enter, so USER gets its own view of those."""
    if os.geteuid() != 0:
        return []
    need(shutil.which("bwrap") and shutil.which("setpriv"), "bwrap and setpriv")
    places = {Path(place).resolve() for place in (sys.base_prefix, sys.prefix, ROOT)}
    closed = {parent for place in places for parent in place.parents if not parent.stat().st_mode & 0o001}
    view = [word for folder in sorted(closed) for word in ("--tmpfs", folder)]
    for place in sorted(place for place in places if closed & {*place.parents}):
        view += [*(word for parent in place.parents[-2::-1] for word in ("--dir", parent)), "--ro-bind", place, place]
    engine = Path(choose("docker").address.removeprefix("unix://")) if backend == "docker" else home
    user = ["setpriv", f"--reuid={USER}", f"--regid={USER}", f"--groups={engine.stat().st_gid}"]
    env = ["env", "-u", "DSHEVAL_CACHE", "-u", "XDG_CACHE_HOME", f"HOME={home}"]
    return ["bwrap", "--dev-bind", "/", "/", *view, *user, *env]


def test_the_starter_applies(home, backend):
    def dsheval(*arguments):
        command = [*as_user(home, backend), sys.executable, "-m", "dsheval", *arguments]
        done = subprocess.run(command, cwd=home, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    spec, records = f"{backend}/dsheval.yaml", f"--records={backend}/records"
    dsheval("init", backend)
    dsheval("apply", spec, records, "--task=deploy-day", "--jobs=1", f"--sandbox={backend}")
    rows = map(json.loads, dsheval("results", spec, records, "--json").splitlines())
    assert {row["condition"]: row["verdict"] for row in rows} == {"C0": "fail", "dsh-mnemon": "pass"}
    assert {path.lstat().st_uid for path in home.rglob("*")} == {os.geteuid() or USER}
    assert not list(home.glob(".cache/dsheval/scratch/*"))
