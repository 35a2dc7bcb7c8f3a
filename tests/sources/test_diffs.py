import difflib

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from dsheval.sources import diffs
from dsheval.sources.archives import File
from dsheval.sources.failures import Uninstallable

LINES = st.lists(st.sampled_from(["a\n", "b\n", "\n", "名\n", "+c\n", "\x0c d\n"]), min_size=1, max_size=15)


def applied(folder, files, text):
    (folder / "fix.diff").write_bytes(text.encode())
    done = diffs.apply({name: File(data.encode()) for name, data in files.items()}, folder / "fix.diff")
    return {name: file.data.decode() for name, file in done.items()}


@given(LINES, LINES, st.integers(0, 3))
def test_a_diff_turns_the_old_text_into_the_new(tmp_path, old, new, context):
    assume(old != new)
    text = "".join(difflib.unified_diff(old, new, "a/f", "b/f", n=context))
    assert applied(tmp_path, {"f": "".join(old)}, text) == {"f": "".join(new)}


def test_files_are_added_removed_and_changed_where_the_lines_now_are(tmp_path):
    text = (
        "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+n\n\\ No newline at end of file\n"
        "--- a/old\n+++ /dev/null\n@@ -1 +0,0 @@\n-o\n"
        "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n"
    )
    assert applied(tmp_path, {"old": "o\n", "f": "top\nx\ny\n"}, text) == {"new": "n", "f": "top\nx\nz\n"}


def test_a_diff_saved_on_windows_keeps_the_files_line_ends(tmp_path):
    text = "\ufeff--- a/f\r\n+++ b/f\r\n@@ -1,2 +1,2 @@\r\n x\r\n-y\r\n+z\r\n"
    assert applied(tmp_path, {"f": "x\ny\n"}, text) == {"f": "x\nz\n"}
    assert applied(tmp_path, {"f": "x\r\ny\r\n"}, text.replace("\r", "")) == {"f": "x\r\nz\r\n"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("words", "no unified diff"),
        ("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-other\n+z\n", "does not hold the lines"),
        ("--- a/g\n+++ b/g\n@@ -1 +1 @@\n-x\n+z\n", "has no g"),
        ("--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+z\n", "outside the package"),
    ],
)
def test_a_diff_that_does_not_fit_is_named(tmp_path, text, cause):
    with pytest.raises(Uninstallable, match=f"fix.diff does not apply.*{cause}"):
        applied(tmp_path, {"f": "x\n"}, text)
