import os

import pytest

from dsheval.errors import BadInput
from dsheval.watch.history import History
from dsheval.watch.importer import import_folder

HEADING = (
    '<!-- pelican-watch: {"time":"2026-10-01T08:%02d:00.000Z","model":"a/b","ms":52000,"ok":true,"provider":"p"} -->'
)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").mkdir()
    return tmp_path / "old"


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "records", "pelican")


def bands(history):
    history.refresh()
    return {(kept[0].subject.provider, kept[0].subject.model): kept for kept in history.kept().values()}


def test_identity_and_order_come_from_the_heading_and_nothing_is_pruned_or_changed(old, history):
    for minute in range(20):
        (old / f"{99 - minute}.html").write_text(f"{HEADING % minute}\n<svg><g/></svg>\n")
    (old / "copy.html").write_bytes((old / "99.html").read_bytes())
    (old / "lone.svg").write_text("<svg><g/></svg>")
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in old.iterdir()}

    first, again = import_folder(old, history), import_folder(old, history)
    assert (first.added, first.known, again.added, again.known) == (20, 1, 0, 21)
    kept = bands(history)["p", "a/b"]
    history.prune(kept[0], 1)
    assert [drawing.at for drawing in bands(history)["p", "a/b"]] == [1790841600 + 60 * m for m in range(19, -1, -1)]
    assert {(drawing.series, drawing.outcome, drawing.seconds) for drawing in kept} == {("imported", "picture", 52)}
    assert history.file(kept[0].stem, "txt").read_text() == "<svg><g/></svg>\n"
    assert before == {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in old.iterdir()}


@pytest.mark.parametrize(
    "heading", ["", "<!-- pelican-watch: {broken -->", '<!-- pelican-watch: {"time":"0001-01-01T00:00:00Z"} -->']
)
def test_a_bad_heading_gives_the_time_of_the_file(old, history, heading):
    (old / "a.html").write_text(f"{heading}\nI would rather not.")
    os.utime(old / "a.html", (1000, 1000))
    import_folder(old, history)
    (drawing,) = bands(history)["default", "unknown"]
    assert (drawing.at, drawing.seconds, drawing.cause) == (1000, None, "refusal")


def test_a_file_saved_by_an_editor_keeps_its_heading(old, history):
    (old / "a.HTML").write_bytes(f"\ufeff{HEADING % 0}\r\n<svg>\r\n<g".encode())
    import_folder(old, history)
    assert bands(history)["p", "a/b"][0].cause == "cut-off"


def test_links_pipes_and_huge_files_are_skipped_by_name(old, history):
    (old.parent / "private").write_text("private")
    (old / "link.html").symlink_to(old.parent / "private")
    os.mkfifo(old / "pipe.html")
    (old / "huge.html").touch()
    os.truncate(old / "huge.html", 9 << 20)
    tally = import_folder(old, history)
    assert [reason.removeprefix(f"{old}/") for reason in tally.skipped] == [
        "huge.html: larger than 8 MiB",
        "link.html: not a regular file",
        "pipe.html: not a regular file",
    ]
    assert not bands(history)


def test_an_empty_file_is_known_the_second_time(old, history):
    (old / "a.html").write_text(HEADING % 0)
    assert [import_folder(old, history).added for _ in range(2)] == [1, 0]


def test_the_wrong_folder_is_refused(old, history):
    with pytest.raises(BadInput, match=r"no \.html file"):
        import_folder(old, history)
