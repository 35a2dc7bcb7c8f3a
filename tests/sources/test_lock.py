import json
import shutil
from pathlib import Path

import pytest

from dsheval.errors import BadInput, Fault, Mismatch
from dsheval.paths import SPECS
from dsheval.sources import lockfile
from dsheval.sources.lock import Lock
from dsheval.sources.wants import BWRAP, PNPM, host_of, plugin_of, root_of
from dsheval.spec.load import all_shipped, shipped
from dsheval.spec.plugin import Host, Plugin
from support.registry import package, plugin, sri, tarball, write

SAMPLE = Path(__file__).with_name("format-1.lock")
SPEC = "kind: Plugin\nname: mine\nsource:\n  npm: notes@{}\n"


def mnemon():
    return plugin_of(shipped(Plugin, "dsh-mnemon"))


def test_a_lock_of_format_1_opens_with_the_same_digests():
    entries = lockfile.read(SAMPLE)
    assert {entry.role: entry.digest[:16] for entry in entries.values()} == {
        "root": "205bd66e9712715a",
        "host": "9a7bb5fa1f11a1e2",
        "plugin": "9f9206905801e813",
        "data": "9261b2a84e70be91",
    }


def test_the_shipped_lock_is_whole_and_names_no_address(tmp_path):
    lock = Lock.beside(tmp_path / "spec.yaml")
    assert all(map(lock.entry, (PNPM, BWRAP, root_of(None), mnemon(), *map(host_of, all_shipped(Host)))))
    assert len(lock.entry(mnemon()).packages) == 26
    assert "://" not in lockfile.SHIPPED_LOCK.read_text()


def test_shipped_entries_are_copied_and_an_unchanged_lock_is_left_alone(site):
    with pytest.raises(BadInput, match="--frozen"):
        site.ensure(mnemon(), frozen=True)
    entry, status = site.ensure(mnemon()), site.lock.file.stat()
    assert site.lock.pinned(mnemon()).digest == entry.digest == site.ensure(mnemon(), frozen=True).digest
    (lock := site.lock).renew(mnemon(), site.cache)
    lock.save()
    assert site.lock.file.stat().st_ino == status.st_ino and site.registry.requests == []


def test_nothing_is_written_beside_a_shipped_spec(site):
    lock = Lock.beside(SPECS / "runs/quickstart.yaml")
    assert lock.ensure(mnemon(), site.cache, frozen=True)
    lock.ensure(site.want({"path": write(site.folder / "p", plugin())}), site.cache)
    lock.save()
    assert lock.file.parent == site.cache.folder and len(lockfile.read(lock.file)) == 1


def test_two_writers_keep_each_others_entries(site):
    locks = site.lock, site.lock
    for lock, want in zip(locks, (mnemon(), root_of(None)), strict=True):
        lock.ensure(want, site.cache)
        lock.save()
    assert len(site.lock.entries) == 2


def test_a_moved_project_stays_locked(site):
    site.ensure(site.want({"path": write(site.folder / "p", plugin())}))
    moved = shutil.copytree(site.folder / "p", site.folder / "moved/p").parent
    shutil.copy(site.lock.file, moved)
    assert Lock.beside(moved / "spec.yaml").ensure(site.want({"path": moved / "p"}), site.cache, frozen=True)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text.replace("{", "<<<<<<< HEAD\n{", 1), r"dsheval\.lock:1: The lock cannot be read"),
        (lambda text: "[]", "no lock of dsheval's"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer dsheval"),
        (lambda text: text.replace('"zod"\n', '"../../zod"\n'), r"places\.0 is malformed"),
        (lambda text: text.replace('"zod"\n', '"dsh-mnemon"\n'), "does not describe it"),
        (lambda text: text.replace('"version": "0.5.13"', '"version": "0.5.12"'), "does not describe it"),
        (lambda text: text.replace('"bundles"', '"allowed": ["zod"], "bundles"'), "does not describe it"),
    ],
)
def test_a_bad_lock_is_refused_and_kept(site, edit, cause):
    site.ensure(mnemon())
    site.lock.file.write_text(text := edit(site.lock.file.read_text()))
    with pytest.raises(BadInput, match=cause):
        site.ensure(mnemon())
    assert (site.folder / lockfile.NAME).read_text() == text


def test_a_lock_with_a_bom_and_crlf_opens(site):
    entry = site.ensure(mnemon())
    (file := site.lock.file).write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert site.ensure(mnemon(), frozen=True).digest == entry.digest


def test_an_unpinned_source_is_a_fault(site):
    want = site.want({"unpinned": "its main branch"})
    assert site.lock.entry(want) is None
    with pytest.raises(Fault, match="no pinned version"):
        site.ensure(want)


def test_only_an_upgrade_changes_a_digest_and_it_says_what_changed(site, cli):
    site.registry.publish(package("dep"))
    site.registry.publish(plugin(dependencies={"dep": "^1"}))
    write(site.folder, {"spec.yaml": SPEC.format("1.0.0")})
    assert [source["state"] for source in cli("lock", "spec.yaml", "--json").json["sources"]] == ["added", "added"]
    locked = site.lock.file.read_bytes()

    site.registry.publish(package("dep", "1.1.0", {"fast.node": b"\x7fELF"}, scripts={"postinstall": "node get.js"}))
    assert "unchanged" in cli("lock", "spec.yaml").stdout and site.lock.file.read_bytes() == locked
    assert "root, mine" in cli("lock", "spec.yaml", "--upgrade", "nobody", code=2).stderr
    said = cli("lock", "spec.yaml", "--upgrade", "mine").stdout
    for line in (
        "~ dep 1.0.0 -> 1.1.0",
        "files added: fast.node",
        "+ has the postinstall script: node get.js",
        "+ has the native binary fast.node",
    ):
        assert line in said

    site.registry.publish(plugin(version="2.0.0", files={"rows.yml": "- {id: approval, disabled: true}"}))
    write(site.folder, {"spec.yaml": SPEC.format("2.0.0")})
    said = cli("lock", "spec.yaml", "--prune").stdout
    assert "- dep@1.1.0" in said and "+ disables the row approval" in said
    assert [key.split()[-1] for key in json.loads(site.lock.file.read_text())["entries"]] == ["npm:notes@2.0.0", "root"]


def test_a_lock_cannot_pass_off_other_bytes_as_a_registrys(site):
    site.registry.publish(plugin())
    site.registry.pages["/other.tgz"] = other = tarball(plugin(files={"index.js": "other"}))
    planted = site.want({"url": f"{site.registry.url}/other.tgz", "integrity": sri(other)})
    site.install(planted)
    entry, want = site.lock.entry(planted), site.want({"npm": "notes@1.0.0"})
    forged = entry.but(packages=(entry.packages[0].but(source="npm:notes@1.0.0"),))
    lockfile.write(site.lock.file, {site.lock.key(want): forged})
    with pytest.raises(Mismatch):
        site.install(want)


def test_locking_asks_before_it_downloads_from_a_local_address(site, cli):
    site.registry.pages["/p.tgz"] = data = tarball(plugin())
    spec = f"kind: Plugin\nname: mine\nsource: {{url: '{site.registry.url}/p.tgz', integrity: '{sri(data)}'}}\n---\n"
    spec += (
        "kind: Benchmark\nname: b\nprotocol: search\ntasks: [{id: t, steps: [{ask: Who, expect: {answers: [x]}}]}]\n"
    )
    spec += f"---\nkind: Run\nname: r\nbenchmark: b\nplugins: [mine]\nallowOrigins: ['{site.registry.url}']\n"
    spec = spec.replace("---", "reference: {search: {tool: find}}\n---", 1)
    write(site.folder, {"spec.yaml": spec})
    assert "local address" in cli("lock", "spec.yaml", code=2).stderr and site.registry.requests == []
    cli("lock", "spec.yaml", "--yes", env={"DSHEVAL_EXECUTE": 1})
    assert site.registry.requests == ["/p.tgz"]
