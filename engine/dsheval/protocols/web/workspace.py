"""The report that an agent left in its workspace, read from the saved state, in which links are not followed."""

from pathlib import PurePosixPath

from dsheval.protocols.base import Case
from dsheval.records.base import Record

FILE = "report.md"
FOLDER = "report"
SUFFIXES = (".md", ".txt", ".csv")
MOST_BYTES = 1 << 20
MOST_FILES = 50


class ReportFile(Record):
    path: str
    size: int | None
    """None if it is over the limit."""
    read: bool


class Report(Record):
    files: tuple[ReportFile, ...] = ()
    text: str = ""
    cut: bool = False
    """Text that belongs to the report is over a limit, and was left out."""


def collect(case: Case) -> Report:
    """The files that the agent was told are graded, and no others: a download is not its work."""
    state = case.segments[-1].state
    if case.states is None or state is None:
        return Report()
    workspace = PurePosixPath(case.turns[-1].workspace.lstrip("/") or "ws/1")
    files: list[ReportFile] = []
    texts, room, cut = {}, MOST_BYTES, False
    for name, content in case.states.files(state, MOST_BYTES):
        path = PurePosixPath(name.lower())
        if path != workspace / FILE and workspace / FOLDER not in path.parents:
            continue
        if len(files) == MOST_FILES:
            cut = True
            break
        own = name.split("/", 2)[2].encode(errors="replace").decode()
        is_text = path.suffix in SUFFIXES
        if is_text and content is not None and len(content) <= room:
            room -= len(content)
            texts[own] = content.decode("utf-8-sig", "replace")
        cut |= is_text and own not in texts
        files.append(ReportFile(path=own, size=None if content is None else len(content), read=own in texts))
    return Report(files=tuple(files), text="\n\n".join(texts[name] for name in sorted(texts)), cut=cut)
