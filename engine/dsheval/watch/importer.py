"""Reading a folder of the pelican-watch plugin. Nothing in that folder is ever changed."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from dsheval.digest import digest_of
from dsheval.errors import BadInput, Place, Problem
from dsheval.text import one_line
from dsheval.watch.drawing import read_answer
from dsheval.watch.entries import IMPORTED, Drawing, Subject
from dsheval.watch.history import Answer, History, stem_of

MAX_BYTES = 8 << 20
_HEADING = re.compile(r"<!-- pelican-watch: (.{0,400}?) -->\r?\n?")
_LATEST = 1e10  # beyond it, a time is no date that a file name or a chart can hold


class _Heading(BaseModel):
    time: AwareDatetime | None = None
    model: str = ""
    provider: str = ""
    ms: float | None = Field(None, ge=0, allow_inf_nan=False)


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    skipped: list[str] = field(default_factory=list)


def import_folder(folder: Path, history: History) -> Imported:
    pages = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".html")
    if not pages:
        raise BadInput(Problem("no .html file is here; the plugin's folder is ~/.dsh/pelican-watch", Place(folder)))
    history.refresh()
    seen = {stem.rpartition("_")[2] for stem, drawing in history.by_stem.items() if drawing.series == IMPORTED}
    tally = Imported()
    history.add_answers(_new_answers(pages, seen, tally))
    return tally


def _new_answers(pages: list[Path], seen: set[str], tally: Imported) -> Iterator[Answer]:
    for page in pages:
        try:
            content = _read(page)
        except OSError as error:
            tally.skipped.append(f"{page}: {error.strerror or error}")
            continue
        digest = hashlib.sha256(content).hexdigest()[:20]
        if digest in seen:
            tally.known += 1
        else:
            seen.add(digest)
            tally.added += 1
            yield _answer(content.decode("utf-8-sig", errors="replace"), page.stat().st_mtime, digest)


def _read(page: Path) -> bytes:
    if page.is_symlink() or not page.is_file():
        raise OSError("not a regular file")
    if page.stat().st_size > MAX_BYTES:
        raise OSError(f"larger than {MAX_BYTES >> 20} MiB")
    return page.read_bytes()


def _answer(page: str, modified: float, digest: str) -> Answer:
    comment = _HEADING.match(page)
    try:
        heading = _Heading.model_validate_json(comment[1] if comment else "{}")
    except ValidationError:
        heading = _Heading.model_construct()
    at = heading.time.timestamp() if heading.time and 0 < heading.time.timestamp() < _LATEST else modified
    model, provider = one_line(heading.model, 120) or "unknown", one_line(heading.provider, 120) or "default"
    drawing = Drawing(
        subject=Subject(id=digest_of(provider, model)[:16], name=model, model=model, provider=provider),
        series=IMPORTED,
        at=at,
        outcome="no-picture",
        seconds=None if heading.ms is None else heading.ms / 1000,
        stem=stem_of(at, model, digest),
    )
    answer = read_answer(drawing, page[comment.end() if comment else 0 :])
    return replace(answer, drawing=answer.drawing.model_copy(update={"stem": drawing.stem}))  # It holds the digest.
