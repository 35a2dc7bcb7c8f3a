"""The locked npm and pnpm against a registry on loopback."""

import json
import shutil

import pytest

from dsheval.errors import BadInput, Fault, Mismatch
from dsheval.sources import registry, toolchain
from dsheval.sources.failures import Uninstallable
from dsheval_sandbox import choose
from support.registry import package, plugin, sri, tarball, write


def version_at(folder):
    return json.loads((folder / "package.json").read_text())["version"]


def test_a_whole_tree_is_locked_and_replayed(site, monkeypatch):
    for files in (
        package("shared", "1.0.0"),
        package("shared", "2.0.0", license="ISC"),
        package("@s/tool", dependencies={"shared": "^2"}, bin={"tool": "index.js"}),
        package("mac-only", os=["darwin"]),
        plugin("friend"),
    ):
        site.registry.publish(files)
    needs = {"shared": "^1", "@s/tool": "1", "friend": "1", "other": "npm:shared@2"}
    site.registry.publish(
        plugin(dependencies=needs, optionalDependencies={"mac-only": "1"}, peerDependencies={"absent": "1"})
    )
    want = site.want({"npm": "notes@1.0.0"}, companions=[{"npm": "friend@1.0.0"}])
    assert site.lock.entry(want) is None
    entry = site.ensure(want)
    assert (entry.package, entry.bundles) == ("notes", ("friend", "notes"))
    assert [p.id for p in entry.packages] == [
        "friend@1.0.0",
        "notes@1.0.0",
        "@s/tool@1.0.0",
        "shared@1.0.0",
        "shared@2.0.0",
    ]
    assert entry.packages[-1].licence == "ISC" and "127.0.0.1" not in site.lock.file.read_text()

    site.registry.publish(package("shared", "1.5.0"))
    site.forget(entry)
    modules = site.install(want)
    assert [version_at(modules / path) for path in ("shared", "other", "@s/tool/node_modules/shared")] == [
        "1.0.0",
        "2.0.0",
        "2.0.0",
    ]
    assert (modules / ".bin/tool").resolve() == modules / "@s/tool/index.js"

    monkeypatch.setenv("DSHEVAL_MIRROR", str(shutil.copytree(site.cache.downloads, site.folder / "mirror")))
    site.forget(entry)
    site.registry.requests.clear()
    assert site.install(want) == modules and site.registry.requests == []


def test_a_republished_package_is_a_mismatch(site):
    first = site.registry.publish(plugin())
    site.forget(entry := site.ensure(want := site.want({"npm": "notes@1.0.0"})))
    locked = site.lock.file.read_bytes()
    second = site.registry.publish(plugin(files={"index.js": "other"}))
    with pytest.raises(Mismatch) as caught:
        site.install(want)
    assert sri(first) in str(caught.value) and sri(second) in str(caught.value)
    assert site.lock.file.read_bytes() == locked and not site.cache.has(entry)


def test_an_absent_package_is_told_from_a_broken_registry(site):
    with pytest.raises(Uninstallable, match=r"absent@1\.0\.0"):
        site.ensure(site.want({"npm": "absent@1.0.0"}))
    with pytest.raises(Uninstallable, match="absent"):
        site.ensure(site.want({"path": write(site.folder / "p", plugin(dependencies={"absent": "1"}))}))
    site.registry.pages["/notes"] = (503, {}, b"")
    with pytest.raises(Fault, match="503") as caught:
        site.ensure(site.want({"npm": "notes@1.0.0"}))
    assert not isinstance(caught.value, Uninstallable)


def test_a_path_plugin_is_work_in_progress_with_frozen_dependencies(site):
    site.registry.publish(package("dep"))
    hooks = {".npmrc": f"registry={site.registry.url}/elsewhere/", ".pnpmfile.cjs": "throw new Error('ran')"}
    folder = write(site.folder / "p", plugin(files=hooks, dependencies={"dep": "^1"}, devDependencies={"absent": "1"}))
    want = site.want({"path": folder})
    with pytest.raises(BadInput, match="not locked"):
        site.ensure(want, frozen=True)
    first, locked = site.ensure(want), site.lock.file.read_bytes()
    assert not any("elsewhere" in path for path in site.registry.requests)

    site.registry.pages.clear()
    write(folder, {"index.js": "edited"})
    assert site.ensure(want, frozen=True).digest == site.lock.entry(want).digest != first.digest
    assert (site.install(want) / "notes/index.js").read_text() == "edited"
    assert site.lock.file.read_bytes() == locked

    write(folder, plugin(dependencies={"dep": "^2"}))
    assert site.lock.entry(want) is None
    with pytest.raises(BadInput, match="other dependencies"):
        site.ensure(want, frozen=True)


def test_without_dependencies_no_client_runs(site, monkeypatch):
    monkeypatch.delattr(registry, "_call")
    write(site.folder, {"p.tgz": tarball(plugin())})
    wants = [site.want({"path": write(site.folder / "p", plugin())}), site.want({"path": site.folder / "p.tgz"})]
    assert site.lock.entry(wants[0]).digest == site.lock.entry(wants[1]).digest
    assert (site.install(wants[1]) / "notes/rows.yml").is_file()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (package("plain"), r"plain@1\.0\.0 is no DSH plugin.*dsh\.bundle"),
        ({"index.js": ""}, "has no package.json"),
        ({"package.json": "{"}, "is not JSON"),
        (plugin("../up"), "no valid `name`"),
        (plugin(dependencies={"dep": "github:me/dep"}), "Only versions from a registry"),
        (plugin(dependencies={"dep": "me/dep"}), "Only versions from a registry"),
        (plugin(dependencies={"dep": "file:../dep"}), "not among the files that it packs"),
        (plugin(files={"binding.gyp": "{}"}), "install: node-gyp rebuild"),
    ],
)
def test_what_cannot_be_installed_is_named(site, files, cause):
    with pytest.raises(Uninstallable, match=cause):
        site.install(site.want({"path": write(site.folder / "p", files)}))


def test_a_diff_is_recorded_with_the_tree(site):
    site.registry.publish(plugin())
    diff = (
        write(site.folder, {"fix.diff": "--- a/index.js\n+++ b/index.js\n@@ -1 +1 @@\n-// notes 1.0.0\n+fixed\n"})
        / "fix.diff"
    )
    plain = site.ensure(site.want({"npm": "notes@1.0.0"}))
    site.registry.pages.clear()
    entry = site.ensure(want := site.want({"npm": "notes@1.0.0", "diffs": [diff]}))
    assert entry.digest != plain.digest and entry.packages[0].digest == plain.packages[0].digest
    assert len(entry.packages[0].diffs) == 1 and (site.install(want) / "notes/index.js").read_text() == "fixed\n"
    diff.write_text(diff.read_text().replace("fixed", "other"))
    assert site.lock.entry(want) is None


def test_a_build_script_runs_only_if_allowed_and_then_in_the_sandbox(backend, rootfs, site):
    site.borrow(rootfs)
    script = "node -p 'Object.keys(os.networkInterfaces()) + process.cwd() + process.env.DSHEVAL_CACHE' > marker"
    script += "; ln -s /etc/passwd out"
    inner = {f"vendor/dep/{name}": text for name, text in package("dep", scripts={"postinstall": script}).items()}
    source = {"path": write(site.folder / "p", plugin(files=inner, dependencies={"dep": "file:vendor/dep"}))}
    with pytest.raises(Uninstallable, match=r"dep@1\.0\.0 \(postinstall.*allowScripts"):
        site.install(site.want(source))
    skipping = site.install(site.want(source, skip_scripts=["dep"]))
    assert (skipping / "dep/index.js").exists() and not (skipping / "dep/marker").exists()

    built = site.install(site.want(source, allow_scripts=["dep"]), sandbox := choose(backend))
    assert (built / "dep/marker").read_text() == "lo/build/node_modules/depundefined\n"
    assert not (built / "dep/out").is_symlink() and not list(source["path"].rglob("marker"))

    write(source["path"] / "vendor/dep", package("dep", scripts={"install": "echo no compiler >&2; exit 7"}))
    with pytest.raises(Uninstallable, match=r"install script of dep.*exited with 7.*no compiler"):
        site.install(site.want(source, allow_scripts=["dep"]), sandbox)


def test_build_tools_come_from_the_folders_own_lock(site):
    data = site.registry.publish(package("tsc", bin="index.js", scripts={"postinstall": "exit 1"}))
    lock = {
        "lockfileVersion": "9.0",
        "importers": {".": {"devDependencies": {"tsc": {"specifier": "^1", "version": "1.0.0"}}}},
        "packages": {"tsc@1.0.0": {"resolution": {"integrity": sri(data)}}},
    }
    folder = write(site.folder / "p", plugin(files={"pnpm-lock.yaml": json.dumps(lock)}, devDependencies={"tsc": "^1"}))
    assert (toolchain.build_tools(folder, site.cache) / ".bin/tsc").is_file()
    write(folder, plugin(devDependencies={"tsc": "^2"}))
    with pytest.raises(Uninstallable, match=r"out of date.*tsc"):
        toolchain.build_tools(folder, site.cache)
