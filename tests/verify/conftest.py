import asyncio
import io
import json
import shutil
import tarfile

import pytest

from dsheval.paths import FIXTURES
from dsheval.verify.conduct import verify
from dsheval.verify.findings import select
from dsheval.verify.subject import resolve
from dsheval.verify.workshop import Options
from dsheval_sandbox import probe
from support import need

MANIFEST = {"name": "tiny", "version": "1.0.0", "type": "module", "main": "index.js"}
FILES = {"index.js": "export function apply() {}\n", "cordis.patch.yml": "- insert: [{id: tiny, name: tiny}]\n"}


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """Shared, so that each Host's control is booted once."""
    reason = probe("bwrap")
    need(reason is None, f"bwrap ({reason})")
    return tmp_path_factory.mktemp("records")


@pytest.fixture
def check(records):
    def run(source, *checks, host="dsh-0.2.1", **options):
        chosen = Options(records, select(checks, ()), sandbox="bwrap", **options)
        return asyncio.run(verify(resolve(str(source), None, None, [host] if host else []), chosen))

    return run


@pytest.fixture
def notes(tmp_path):
    """A copy of the sound plugin and its spec."""
    return shutil.copytree(FIXTURES / "verify", tmp_path / "verify")


@pytest.fixture
def tarball(tmp_path):
    """Packs a tiny plugin. A file given as None is left out, and `entries` are added as they are."""

    def pack(files=None, entries=(), name="tiny.tgz", top="package", **fields):
        manifest = MANIFEST | {"dsh": {"bundle": {"patch": "./cordis.patch.yml"}}} | fields
        with tarfile.open(tmp_path / name, "w:gz") as archive:
            for path, text in (FILES | {"package.json": json.dumps(manifest)} | (files or {})).items():
                if text is not None:
                    entry = tarfile.TarInfo(f"{top}/{path}")
                    entry.size = len(text.encode())
                    archive.addfile(entry, io.BytesIO(text.encode()))
            for entry in entries:
                archive.addfile(entry)
        return tmp_path / name

    return pack
