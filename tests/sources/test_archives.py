import io
import stat
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.sources import archives, seals
from dsheval.sources.failures import Uninstallable
from support.registry import tarball

PARTS = st.sampled_from(["a", "b", "..", ".", "", "名", "a\\..", "c" * 300])
PATHS = st.lists(PARTS, min_size=1, max_size=4).map("/".join)
KINDS = st.sampled_from([tarfile.REGTYPE] * 3 + [tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
MEMBERS = st.lists(st.tuples(PATHS, KINDS, PATHS), max_size=5)
FILES = st.dictionaries(
    st.text("ab名 ", min_size=1, max_size=3).map("lib/{}.js".format), st.binary(max_size=50), min_size=1
)


def as_tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, kind, text in members:
            info = tarfile.TarInfo(name)
            info.type, info.mode = kind, 0o6777
            info.linkname, info.size = ("", len(text.encode())) if kind == tarfile.REGTYPE else (text, 0)
            tar.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


def as_zip(members):
    modes = {tarfile.REGTYPE: stat.S_IFREG, tarfile.DIRTYPE: stat.S_IFDIR, tarfile.FIFOTYPE: stat.S_IFIFO}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        for name, kind, text in members:
            info = zipfile.ZipInfo(name)
            info.external_attr = (modes.get(kind, stat.S_IFLNK) | 0o6777) << 16
            zipped.writestr(info, text)
    return buffer.getvalue()


def read(data, folder=""):
    return archives.read(io.BytesIO(data), "it", folder)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@given(MEMBERS, st.sampled_from([as_tar, as_zip]))
def test_any_archive_is_refused_or_gives_plain_files_inside_its_folder(tmp_path_factory, members, pack):
    try:
        files = read(pack(members))
    except Uninstallable:
        return
    around = tmp_path_factory.mktemp("unpack")
    (folder := around / "x/y/z/out").mkdir(parents=True)
    archives.write(files, folder)
    written = {name: status.st_mode for name, status in seals.walk(around) if not stat.S_ISDIR(status.st_mode)}
    assert written.keys() == {f"x/y/z/out/{name}" for name in files}
    assert all(stat.S_ISREG(mode) and not mode & (stat.S_ISUID | stat.S_ISGID) for mode in written.values())


@given(FILES)
def test_the_tree_digest_depends_on_the_files_alone(files):
    zipped = as_zip([(f"other/{name}", tarfile.REGTYPE, data) for name, data in reversed(files.items())])
    digests = {archives.tree_digest(read(data)) for data in (tarball(files, level=1), tarball(files, level=9), zipped)}
    assert len(digests) == 1
    name = next(iter(files))
    assert archives.tree_digest(read(tarball(files | {name: files[name] + b"!"}))) not in digests


@given(
    st.sampled_from([as_tar, as_zip, lambda _: tarball({"a": "text" * 50})]),
    st.integers(0, 600),
    st.binary(max_size=8),
    st.booleans(),
)
def test_a_damaged_archive_never_crashes(pack, at, junk, cut):
    whole = pack([("p/a", tarfile.REGTYPE, "text")])
    at %= len(whole)
    try:
        files = read(whole[:at] + junk + (b"" if cut else whole[at + len(junk) :]))
    except Uninstallable as error:
        assert "cannot be unpacked" in str(error)
    else:
        assert len(files) <= 1


@pytest.mark.parametrize("pack", [as_tar, as_zip])
@pytest.mark.parametrize(
    ("member", "cause"),
    [
        (("p/../../x", tarfile.REGTYPE, ""), "leads out"),
        (("/x", tarfile.REGTYPE, ""), "leads out"),
        (("p/link", tarfile.SYMTYPE, "../../x"), "leads out"),
        (("p/link", tarfile.SYMTYPE, "/x"), "leads out"),
        (("p/pipe", tarfile.FIFOTYPE, ""), "device or a pipe"),
        (("p/./a", tarfile.REGTYPE, "other"), "two different files"),
        (("p/a/b", tarfile.REGTYPE, ""), "both a file and a folder"),
        (("p/" + "d/" * 600 + "x", tarfile.REGTYPE, ""), "too long"),
    ],
)
def test_refusals_name_their_cause(pack, member, cause):
    with pytest.raises(Uninstallable, match=cause):
        read(pack([("p/a", tarfile.REGTYPE, "text"), member]))


def test_limits_are_checked_before_reading(monkeypatch):
    claim = tarfile.TarInfo("p/large")
    claim.size = archives.MAX_BYTES + 1
    with pytest.raises(Uninstallable, match="more than 1,024 MiB"):
        read(claim.tobuf())
    claim.type = tarfile.XHDTYPE
    with pytest.raises(Uninstallable, match="oversized header"):
        read(claim.tobuf())
    monkeypatch.setattr(archives, "MAX_ENTRIES", 2)
    with pytest.raises(Uninstallable, match="more than 2 entries"):
        read(tarball(dict.fromkeys("abc", "")))


@pytest.mark.parametrize("folder", ["packages/one", "./packages/one/", "repo/packages/one"])
def test_a_folder_is_chosen_and_links_elsewhere_do_not_matter(folder):
    members = [
        ("repo/packages/one/a", tarfile.REGTYPE, "1"),
        ("repo/b", tarfile.REGTYPE, "2"),
        ("repo/far", tarfile.SYMTYPE, "/x"),
    ]
    assert list(read(as_tar([*members, ("repo/packages/one/near", tarfile.SYMTYPE, "../../b")]), folder)) == ["a"]


def test_a_web_page_is_no_archive():
    with pytest.raises(Uninstallable, match="no tar or zip archive"):
        read(b"<html>Sign in</html>")
