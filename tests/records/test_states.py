import os

import pytest

from dsheval.errors import Fault
from dsheval.records import states as module
from dsheval.records.states import States, TooBig


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "secret").mkdir()
    (tmp_path / "secret" / "file").write_text("of the user's")
    home = tmp_path / "tree" / "home"
    home.mkdir(parents=True)
    (home / "notes").write_text("a fact")
    (home / "notes").chmod(0o600)
    (home / "to-file").symlink_to(tmp_path / "secret" / "file")
    (home / "to-folder").symlink_to(tmp_path / "secret")
    os.mkfifo(home / "pipe")
    return home.parent


def test_a_state_comes_back_with_its_links_unfollowed(tree, tmp_path):
    states = States(tmp_path / "homes")
    digest = states.save(tree)
    assert list(states.files(digest)) == [("home/notes", b"a fact")]
    assert b"of the user's" not in states.path(digest).read_bytes()
    states.restore(digest, tmp_path / "copy")
    home = tmp_path / "copy" / "home"
    assert sorted(path.name for path in home.iterdir()) == ["notes", "to-file", "to-folder"]
    assert (home / "to-folder").readlink() == tmp_path / "secret"
    assert (home / "notes").stat().st_mode & 0o777 == 0o600
    assert states.folder.stat().st_mode & 0o077 == 0


def test_a_changed_state_is_never_restored_or_received(tree, tmp_path):
    states = States(tmp_path / "homes")
    digest = states.save(tree)
    changed = states.path(digest).read_bytes().replace(b"a fact", b"a fake")
    with pytest.raises(Fault, match="whole"):
        States(tmp_path / "elsewhere").receive(digest, changed)
    states.path(digest).write_bytes(changed)
    with pytest.raises(Fault, match="was changed"):
        states.restore(digest, tmp_path / "copy")


def test_a_state_past_the_limit_is_refused_and_leaves_nothing(tree, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_ENTRIES", 2)
    with pytest.raises(TooBig):
        States(tmp_path / "homes").save(tree)
    assert not list((tmp_path / "homes").iterdir())
