"""An npm registry and file server on loopback, and a project with a cache of its own that uses them."""

import base64
import gzip
import hashlib
import io
import json
import os
import shutil
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from dsheval.sources import conda, seals
from dsheval.sources.cache import Cache
from dsheval.sources.lock import Lock
from dsheval.sources.wants import PNPM, plugin_of
from dsheval.spec.plugin import Plugin


def package(name, version="1.0.0", files=(), **fields):
    return {
        "package.json": json.dumps({"name": name, "version": version, **fields}),
        "index.js": f"// {name} {version}\n",
        **dict(files),
    }


def plugin(name="notes", version="1.0.0", files=(), **fields):
    rows = {"rows.yml": f"- insert:\n    - {{id: notes, name: '{name}'}}\n", **dict(files)}
    return package(name, version, rows, dsh={"bundle": {"patch": "./rows.yml"}}, **fields)


def tarball(files, top="package", level=6):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, text in files.items():
            info = tarfile.TarInfo(f"{top}/{name}")
            info.size = len(data := text if isinstance(text, bytes) else text.encode())
            tar.addfile(info, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), level, mtime=0)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def sri(data):
    return "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()


def flip(file, at=0):
    """Change one byte, and put the file's times back."""
    status, data = file.stat(), bytearray(file.read_bytes())
    data[at] ^= 1
    file.write_bytes(data)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


class Registry(ThreadingHTTPServer):
    """`pages` maps a path to bytes, to (status, headers, bytes), or to a function of the request's body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.requests, self._versions = {}, [], {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, files):
        manifest, data = json.loads(files["package.json"]), tarball(files)
        name, version = manifest["name"], manifest["version"]
        path = f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        versions = self._versions.setdefault(name, {})
        versions[version] = manifest | {"dist": {"tarball": self.url + path, "integrity": sri(data)}}
        self.pages[path] = data
        self.pages[f"/{name}"] = json.dumps(
            {"name": name, "dist-tags": {"latest": version}, "versions": versions}
        ).encode()
        return data

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        page = self.server.pages.get(unquote(self.path), (404, {}, b"{}"))
        if callable(page):
            page = page(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Site:
    """A project folder. The locked npm and pnpm are borrowed from the shared cache."""

    def __init__(self, folder, monkeypatch):
        tools = conda.get(PNPM, conda.tool(PNPM, shared := Cache(progress=False)), shared)
        self.folder, self.registry = folder, Registry()
        (folder / "npmrc").write_text(f"registry={self.registry.url}/\nfetch-retries=0\n")
        for name in [name for name in os.environ if name.lower().startswith("npm_config_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(folder / "npmrc"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("DSHEVAL_CACHE", str(folder / "cache"))
        monkeypatch.delenv("DSHEVAL_MIRROR", raising=False)
        self.borrow(tools)

    @property
    def cache(self):
        return Cache(progress=False, allow_origins=(self.registry.url,))

    @property
    def lock(self):
        return Lock.beside(self.folder / "spec.yaml")

    def borrow(self, tree):
        own = self.cache.subfolder("trees") / tree.name
        own.symlink_to(tree)
        shutil.copy(seals.file_of(tree), seals.file_of(own))

    def want(self, source, **fields):
        return plugin_of(Plugin(name="mine", source=source, **fields))

    def ensure(self, want, frozen=False):
        lock = self.lock
        entry = lock.ensure(want, self.cache, frozen)
        lock.save()
        return entry

    def install(self, want, sandbox=None):
        return self.cache.get(want, self.ensure(want), sandbox)

    def forget(self, entry):
        """Leave the cache as on a machine that has only the lock."""
        shutil.rmtree(self.cache.downloads, ignore_errors=True)
        seals.file_of(self.cache.tree_of(entry)).unlink(missing_ok=True)


@pytest.fixture
def site(tmp_path, monkeypatch):
    made = Site(tmp_path, monkeypatch)
    yield made
    made.registry.close()
