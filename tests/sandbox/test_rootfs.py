import pytest

from dsheval_sandbox.rootfs import assemble


@pytest.mark.parametrize(
    ("link", "target"),
    [("hosts", "doc/mine"), ("hosts", "absent"), ("share", ""), ("bin", ""), ("x-conda-linux-gnu", "")],
)
def test_no_link_in_a_package_is_followed(tmp_path, link, target):
    prefix, outside = tmp_path / "prefix", tmp_path / "outside"
    for folder in (prefix, outside / "doc", outside / "sysroot/lib64"):
        folder.mkdir(parents=True)
    for name in ("doc/mine", "bash"):
        (outside / name).write_text("mine")
    before = set(outside.rglob("*"))
    (prefix / link).symlink_to(outside / target)
    assemble(prefix)
    assert set(outside.rglob("*")) == before
    assert (outside / "doc/mine").read_text() == "mine"
    assert not (prefix / "hosts").is_symlink()
