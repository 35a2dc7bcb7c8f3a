"""The checks that run no plugin code."""

import json
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.errors import BadInput
from dsheval.spec.conformance import Package
from dsheval.verify.candidate import Candidate, read_candidate
from dsheval.verify.contents import check_bytes, check_hygiene
from dsheval.verify.frozen import check_frozen, freeze, identity_of
from dsheval.verify.manifest import check_identity, check_manifest
from dsheval.verify.peers import check_peers, declaration

NOTHING = Package()
HOSTS = {"old": "0.1.5-rc.1", "new": "0.2.1-rc.2"}
TOOLS, AGENT = "@deepseek-ai/dsh-tools", "@deepseek-ai/dsh-agent"


def entry(name, kind=tarfile.REGTYPE):
    made = tarfile.TarInfo(name)
    made.type, made.linkname = kind, "elsewhere" * (kind != tarfile.REGTYPE)
    return made


def peers_of(candidate, promised=()):
    return check_peers(candidate, [declaration(candidate, *host) for host in HOSTS.items()], promised)


@pytest.mark.parametrize(
    ("extra", "why"),
    [
        (entry("package/link", tarfile.SYMTYPE), "is a link"),
        (entry("package/link", tarfile.LNKTYPE), "is a link"),
        (entry("package/./index.js"), "packed twice"),
        (entry("/package/other.js"), "leads out"),
        (entry("package/../other.js"), "leads out"),
        (entry("other/index.js"), "outside package/"),
    ],
)
def test_the_byte_gate_refuses_odd_entries(tarball, extra, why):
    found = check_bytes(read_candidate(tarball(entries=[extra])), NOTHING, None, None, ())
    assert found.status == "FAIL"
    assert why in found.summary


def test_an_empty_file_fails_only_against_a_list(tarball):
    candidate = read_candidate(tarball({"empty.js": ""}))
    assert check_bytes(candidate, NOTHING, None, None, ()).warnings == ("empty: empty.js",)
    assert check_bytes(candidate, Package(files=tuple(candidate.files)), None, None, ()).status == "FAIL"


@pytest.mark.parametrize(
    ("files", "fields", "why"),
    [
        ({"package.json": "{"}, {}, "not JSON"),
        ({"package.json": None}, {}, "no package/package.json"),
        ({}, {"dsh": {}}, "no dsh.bundle.patch"),
        ({"cordis.patch.yml": None}, {}, "cordis.patch.yml, which is not packed"),
        ({"cordis.patch.yml": "- [unclosed"}, {}, "cannot be read"),
        ({"cordis.patch.yml": "id: tiny"}, {}, "not a list of rows"),
        ({}, {"types": "index.d.ts"}, "types names"),
        ({}, {"exports": {"./*": "./lib/*.js"}}, "exports names"),
        ({}, {"dsh": {"bundle": {"patch": "cordis.patch.yml"}, "client": {}}}, "no ./client export"),
        ({}, {"engines": {"node": "^22"}}, "runs on Node 24.1.0"),
        ({}, {"main": "./index", "exports": {"./*": "./*.js", "./no": None}}, "every entry point"),
    ],
)
def test_manifest(tarball, files, fields, why):
    found = check_manifest(read_candidate(tarball(files, **fields)), {"new": "24.1.0"})
    assert why in found.summary
    assert (found.status == "PASS") == (why == "every entry point")


@pytest.mark.parametrize(
    ("peers", "promised", "status", "why"),
    [
        ({"react": "^18"}, (), "PASS", "names no DSH version"),
        ({TOOLS: "^0.1.5-rc.1"}, (), "PASS", "0.2.1-rc.2 is outside"),
        ({TOOLS: "^0.1.5-rc.1"}, ("new",), "FAIL", "the spec names new"),
        ({TOOLS: "^0.1.1-rc.2"}, (), "FAIL", "declares none"),
        ({TOOLS: "*"}, (), "FAIL", "declares none"),
        ({TOOLS: "^0.1.5-rc.1", AGENT: "^0.1.5-rc.1 || 0.2.1-rc.2"}, (), "FAIL", "disagree about DSH 0.2.1-rc.2"),
        ({TOOLS: "workspace:^"}, (), "FAIL", "npm cannot read"),
    ],
)
def test_peers(tarball, peers, promised, status, why):
    found = peers_of(read_candidate(tarball(peerDependencies=peers)), promised)
    assert found.status == status
    assert why in found.summary


@pytest.mark.parametrize(
    ("files", "status", "warned"),
    [
        ({"a.js": "// /home/carol/src/a.ts"}, "FAIL", False),
        ({"a.js.map": '{"sources": ["../../Users/carol/src/a.ts"]}'}, "FAIL", False),
        ({"a.js": r'"C:\\Users\\carol\\src\\a.ts"'}, "FAIL", False),
        ({".env.local": "KEY=1"}, "FAIL", False),
        ({"key.js": "-----BEGIN RSA PRIVATE" + " KEY-----\\n" + "A" * 64}, "FAIL", False),
        ({"a.js": "// /home/runner/work/a.ts"}, "PASS", True),
        ({"a.js": "'https://example.org/home/carol/posts/1' + '/Users/you/notes/a'"}, "PASS", False),
        ({"README.md": "/home/carol/src/a", ".env.example": "KEY="}, "PASS", False),
    ],
)
def test_hygiene(tarball, files, status, warned):
    found = check_hygiene(read_candidate(tarball(files)), NOTHING, ())
    assert (found.status, bool(found.warnings)) == (status, warned)


@pytest.mark.parametrize(
    ("fields", "tag", "status"),
    [
        ({"publishConfig": {"tag": "latest"}}, None, "FAIL"),
        ({}, "rc", "FAIL"),
        ({"publishConfig": {"tag": "rc"}}, "rc", "PASS"),
        ({"scripts": {"release": "npm publish --access public --tag rc"}}, "rc", "PASS"),
    ],
)
def test_a_prerelease_never_takes_latest(tarball, fields, tag, status):
    assert check_hygiene(read_candidate(tarball(version="1.0.0-rc.1", **fields)), Package(tag=tag), ()).status == status


KEYS = st.sampled_from(["name", "version", "main", "exports", "dsh", "bundle", "patch", "engines", "node", "scripts"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(KEYS | st.sampled_from(["peerDependencies", TOOLS]), inner)
    ),
    max_leaves=12,
)


@given(VALUES)
def test_no_package_json_stops_the_checks(manifest):
    candidate = Candidate(None, "", {"package.json": json.dumps(manifest).encode()}, ())
    assert check_manifest(candidate, {"new": "24.1.0"}).status == "FAIL"
    for found in (check_identity(candidate, NOTHING), check_hygiene(candidate, NOTHING, ()), peers_of(candidate)):
        assert found.summary


def test_the_top_folder_may_have_any_name_as_for_npm(tarball):
    usual, other = read_candidate(tarball()), read_candidate(tarball(name="other.tgz", top="tiny"))
    assert other.files == usual.files and not other.flaws


def test_a_cut_tarball_is_bad_input(tarball):
    path = tarball({"noise.txt": "".join(map(str, range(20_000)))})
    path.write_bytes(path.read_bytes()[:-4000])
    with pytest.raises(BadInput, match="not a whole tarball"):
        read_candidate(path)


def test_a_frozen_version_is_never_replaced(tarball, tmp_path):
    first, second = read_candidate(tarball()), read_candidate(tarball({"index.js": "// later"}, name="later.tgz"))
    frozen = freeze(first, tmp_path / "frozen")
    assert {path.stat().st_mode & 0o222 for path in (frozen, identity_of(frozen))} == {0}
    assert freeze(first, tmp_path / "frozen") == frozen
    with pytest.raises(BadInput, match="never replaced"):
        freeze(second, tmp_path / "frozen")
    assert check_frozen(first, NOTHING, frozen).status == "PASS"
    assert "give these a new version" in check_frozen(second, NOTHING, frozen).summary


def test_a_frozen_folder_is_rechecked_and_not_repacked(check, notes):
    folder, vault = notes / "notes", notes / "notes" / "lib" / "frozen"
    first = check(folder, "package", "tools", freeze=vault)
    assert first.frozen == "fixture-notes-1.0.0.tgz"
    assert {found.check: found.status for found in check(vault / first.frozen, "frozen").checks}["frozen"] == "PASS"
    (folder / "lib" / "client.js").write_text("// later")
    later = check(folder, "package", freeze=vault)
    assert later.release.sha256 == first.release.sha256
    assert [found.summary for found in later.checks if found.status == "FAIL"] == [
        "not as in the work tree: lib/client.js"
    ]


def test_packing_runs_no_script_and_keeps_keys_out(check, notes):
    folder = notes / "notes"
    manifest = json.loads((folder / "package.json").read_text())
    del manifest["files"]
    (folder / "package.json").write_text(json.dumps(manifest | {"scripts": {"prepare": "exit 1", "prepack": "exit 1"}}))
    (folder / ".env").write_text("KEY=1")
    result = check(folder, "package")
    assert [found.summary for found in result.checks if found.status == "FAIL"] == [
        "npm would pack .env, and such a file holds secrets"
    ]
    assert result.release.files == 6
