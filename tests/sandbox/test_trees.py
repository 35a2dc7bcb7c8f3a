import os

from dsheval_sandbox import remove_tree
from dsheval_sandbox.trees import exceeds, walk


def test_a_deep_closed_tree_is_counted_and_removed_and_its_links_are_not_followed(tmp_path):
    top, outside = tmp_path / "top", tmp_path / "outside"
    top.mkdir()
    outside.mkdir()
    (outside / "kept").write_bytes(bytes(1 << 20))
    here = os.open(top, os.O_RDONLY)
    for _ in range(1500):
        os.mkdir("deeper", dir_fd=here)
        below = os.open("deeper", os.O_RDONLY, dir_fd=here)
        os.fchmod(here, 0)
        os.close(here)
        here = below
    os.symlink(outside, "link", dir_fd=here)
    os.mkfifo("pipe", dir_fd=here)
    os.close(here)
    assert exceeds([top], 1502 * 4096)
    assert not exceeds([top], 1503 * 4096)
    remove_tree(top)
    remove_tree(top)
    assert sorted(tmp_path.rglob("*")) == [outside, outside / "kept"]


def test_removing_a_link_leaves_its_target(tmp_path):
    (tmp_path / "real" / "kept").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    remove_tree(tmp_path / "link")
    assert [path.name for path in tmp_path.rglob("*")] == ["real", "kept"]


def test_a_walk_never_climbs_out_when_a_folder_is_moved(tmp_path):
    (tmp_path / "top/a/b/c").mkdir(parents=True)
    (tmp_path / "top/a/b/c/file").touch()
    entries = walk(tmp_path / "top")
    assert next(entries).name == "file"
    (tmp_path / "top/a/b/c").rename(tmp_path / "top/c")
    assert list(entries) == []
