import os
import shutil
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dsheval.errors import Fault, Mismatch
from dsheval.net import download
from dsheval.sources import remote, seals
from dsheval.sources.cache import Cache
from dsheval.sources.lock import Lock
from dsheval.sources.wants import data_of, host_of
from dsheval.spec.benchmark import Dataset
from dsheval.spec.load import shipped
from dsheval.spec.plugin import Host
from support.registry import flip, plugin, sha256, sri, tarball, write

FILES = plugin(files={"lib/more.js": "// more\n" * 200})
COMMIT = "ab" * 20
DAMAGES = {
    "byte": lambda folder: flip(folder / "index.js"),
    "added": lambda folder: (folder / "extra.js").write_text(""),
    "link": lambda folder: (folder / "link").symlink_to("index.js"),
    "removed": lambda folder: shutil.rmtree(folder / "lib"),
    "mode": lambda folder: (folder / "index.js").chmod(0o755),
}


def served(site, data=None):
    site.registry.pages["/p.tgz"] = data = data or tarball(FILES)
    return site.want({"url": f"{site.registry.url}/p.tgz", "sha256": sha256(data)})


def dataset(**source):
    return data_of(Dataset(source=source, licence="CC BY-NC 4.0", credit="Its authors"), "quiz")


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_changed_tree_is_restored_offline(site, damage):
    modules = site.install(want := served(site))
    before = seals.survey(modules, {})
    site.registry.pages.clear()
    DAMAGES[damage](modules / "notes")
    assert seals.differences(before, seals.survey(site.install(want), {})) == []


def test_a_warm_get_reads_no_file_yet_sees_one_byte(site, monkeypatch):
    modules = site.install(want := served(site))
    time.sleep(0.06)  # Files younger than a tick of the clock are always read.
    site.install(want)
    read = []
    monkeypatch.setattr(seals, "file_digest", lambda path: read.append(path.name) or sha256(path.read_bytes()))
    site.install(want)
    assert read == []
    flip(modules / "notes/index.js")
    assert seals.damage(modules.parent) == ["node_modules/notes/index.js was changed"]
    assert read == ["index.js"]


def test_what_cannot_be_restored_is_a_mismatch(site):
    modules = site.install(want := served(site))
    site.registry.pages.clear()
    flip(modules / "notes/index.js")
    flip(next(site.cache.downloads.iterdir()), 4)
    with pytest.raises(Mismatch, match=r"p\.tgz"):
        site.install(want)


def test_trees_are_readable_whatever_the_umask(site):
    before = os.umask(0o077)
    try:
        tree = site.install(served(site)).parent
    finally:
        os.umask(before)
    assert {stat.S_IMODE(status.st_mode) for _, status in seals.walk(tree)} | {tree.stat().st_mode & 0o777} == {
        0o644,
        0o755,
    }


def test_side_by_side_gets_fetch_once(site):
    entry = site.ensure(want := served(site))
    site.forget(entry)
    site.registry.requests.clear()
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: site.cache.get(want, entry), range(4)))) == 1
    assert site.registry.requests == ["/p.tgz"]


def test_a_kill_leaves_nothing_half_trusted(site, cli):
    program = "import os; from dsheval.sources.depot import Depot\n"
    program += "Depot().tree('k', 'it', lambda p: (p.mkdir(), os.kill(os.getpid(), 9)))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    assert list(site.cache.folder.glob("scratch/*/*/tree")) and not list(site.cache.trees.glob("k*"))
    cli("gc")
    assert not list(site.cache.folder.glob("scratch/*"))
    assert (site.cache.tree("k", "it", lambda tree: write(tree, {"whole": ""})) / "whole").exists()


def test_a_wrong_download_shows_both_digests_and_is_not_kept(site):
    want = served(site)
    site.registry.pages["/p.tgz"] = b"other"
    with pytest.raises(Mismatch, match=f"(?s){want.sources[0].sha256}.*{sha256(b'other')}"):
        site.install(want)
    assert not site.lock.file.exists() and not list(site.cache.downloads.glob("*"))


def test_a_github_archive_may_be_regenerated_but_not_edited(site, monkeypatch):
    monkeypatch.setattr(remote, "GITHUB_ARCHIVES", site.registry.url)
    page, repository = f"/me/repo/tar.gz/{COMMIT}", {f"packages/p/{name}": text for name, text in FILES.items()}
    site.registry.pages[page] = first = tarball(repository, f"repo-{COMMIT}", 1)
    entry = site.ensure(want := site.want({"github": f"me/repo@{COMMIT}", "folder": "packages/p"}))
    locked = site.lock.file.read_bytes()

    site.forget(entry)
    site.registry.pages[page] = edited = tarball(repository | {"packages/p/index.js": "edited"}, f"repo-{COMMIT}")
    with pytest.raises(Mismatch, match=f"(?s){sha256(first)}.*{sha256(edited)}"):
        site.install(want)
    assert not site.cache.has(entry)

    site.registry.pages[page] = tarball(repository, f"repo-{COMMIT}", 9)
    assert site.registry.pages[page] != first
    flip(site.install(want) / "notes/index.js")
    site.registry.pages.clear()
    assert (site.install(want) / "notes/index.js").read_text() == FILES["index.js"]
    assert site.lock.file.read_bytes() == locked


@pytest.mark.parametrize("level", [6, 1])
def test_the_mirror_is_matched_by_digest_or_by_files(site, monkeypatch, level):
    site.forget(site.ensure(want := served(site)))
    site.registry.pages.clear()
    monkeypatch.setenv(
        "DSHEVAL_MIRROR", str(write(site.folder / "mirror", {"any/name.tgz": tarball(FILES, level=level)}))
    )
    assert (site.install(want) / "notes/index.js").is_file()


def test_a_local_address_needs_the_runs_leave(site):
    with pytest.raises(Fault, match="not a public address"):
        site.lock.ensure(served(site), Cache(progress=False))
    assert site.registry.requests == []


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (b"x" * 101, "larger than"),
        ((200, {"Content-Length": None}, b"x" * 101), "larger than"),
        ((302, {"Location": "/p.tgz"}, b""), "redirects too often"),
        ((503, {}, b""), "answered 503"),
    ],
)
def test_downloads_are_bounded(site, monkeypatch, page, cause):
    monkeypatch.setattr(download, "MAX_BYTES", 100)
    want = served(site)
    site.registry.pages["/p.tgz"] = page
    with pytest.raises(Fault, match=cause):
        site.install(want)


def test_data_shows_its_licence_before_the_first_download_only(site, capsys):
    said = []
    site.registry.pages["/d.json"] = lambda _: said.append(capsys.readouterr().err) or b"[1]"
    want = dataset(url=f"{site.registry.url}/d.json", integrity=sri(b"[1]"))
    assert site.cache.local(want, site.lock.entry(want)) is None
    file = site.install(want)
    assert site.install(want) == site.cache.local(want, site.lock.entry(want)) == file
    assert len(said) == 1 and "CC BY-NC 4.0" in said[0] and not capsys.readouterr().err
    flip(file)
    assert site.cache.local(want, site.lock.entry(want)) is None
    assert site.install(want).read_bytes() == b"[1]"


def test_local_data_is_held_to_a_stated_digest(site):
    want = dataset(path=write(site.folder, {"d.json": "[1]"}) / "d.json", sha256=sha256(b"[1]"))
    flip(site.install(want))
    with pytest.raises(Mismatch, match="quiz"):
        site.install(want)


@pytest.mark.parametrize("name", ["dsh-0.1.5", "dsh-0.2.1"])
def test_the_shipped_hosts_install(tmp_path, name):
    want = host_of(shipped(Host, name))
    folder = Cache(progress=False).get(want, Lock.beside(tmp_path / "spec.yaml").entry(want))
    assert os.access(next(folder.glob("deepseek-harness-sdk-runtime-linux-*64")), os.X_OK)


def test_the_root_and_bubblewrap_install(rootfs):
    assert all((rootfs / "bin" / name).exists() for name in ("node", "npm", "sh", "ls"))
    assert b"bubblewrap" in subprocess.run([Cache(progress=False).bwrap(), "--version"], capture_output=True).stdout


def test_gc_removes_the_damaged_and_the_unused_only(site, cli):
    fresh = site.install(served(site))
    broken = site.install(served(site, tarball(plugin("broken"))))
    old = site.install(served(site, tarball(plugin("old"))))
    flip(broken / "broken/index.js")
    os.utime(seals.file_of(old.parent), (1, 1))
    assert sorted(item["reason"] for item in cli("gc", "--dry-run", "--json").json["removed"]) == ["damaged", "unused"]
    assert broken.exists() and cli("gc", "--json").json["freed"] > 0
    assert (fresh.exists(), broken.exists(), old.exists()) == (True, False, False)
    cli("gc", "--all")
    assert not list(site.cache.trees.iterdir()) + list(site.cache.downloads.iterdir())
