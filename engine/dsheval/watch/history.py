"""A Watch's rounds in the records store, and its answers as plain files beside it."""

import os
import re
import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from dsheval.records.base import Record
from dsheval.records.store import open_store
from dsheval.watch.entries import IMPORTED, Drawing, Exam


@dataclass(frozen=True)
class Answer:
    """A drawing with the content of its files."""

    drawing: Drawing
    text: str = ""
    svg: str = ""


class History:
    """The `add` methods touch only the disk, so any thread or process may call them; `refresh` takes that in."""

    def __init__(self, records: Path, watch: str) -> None:
        self.records = records
        self.folder = records / "watch" / watch
        self.drawings: dict[str, dict[str, list[Drawing]]] = defaultdict(lambda: defaultdict(list))
        """By series and subject, in the order of recording."""
        self.exams: dict[str, list[Exam]] = defaultdict(list)
        self.by_stem: dict[str, Drawing] = {}
        self._prefix = f"watch/{watch}/"
        self._read = {"drawing": 0, "exam": 0}

    def prepare(self) -> None:
        """Fail before a model is paid, if its answer could not be kept."""
        self.add_answers([])

    def refresh(self) -> None:
        for body in self._news("drawing"):
            drawing = Drawing.model_validate_json(body)
            self.drawings[drawing.series][drawing.subject.id].append(drawing)
            if drawing.stem:
                self.by_stem[drawing.stem] = drawing
        for body in self._news("exam"):
            exam = Exam.model_validate_json(body)
            self.exams[exam.subject.id].append(exam)

    def add_answers(self, answers: Iterable[Answer]) -> None:
        """The files come first, so that a record never names one that is half written."""
        self.folder.mkdir(parents=True, exist_ok=True)
        drawings = []
        for answer in answers:
            if answer.drawing.stem:
                self.file(answer.drawing.stem, "txt").write_bytes(answer.text.encode(errors="replace"))
            if answer.svg:
                self.file(answer.drawing.stem, "svg").write_bytes(answer.svg.encode(errors="replace"))
            drawings.append(answer.drawing)
        self._add("drawing", drawings)

    def add_exam(self, exam: Exam) -> None:
        self._add("exam", [exam])

    def file(self, stem: str, suffix: str) -> Path:
        return self.folder / f"{stem}.{suffix}"

    def kept(self) -> dict[tuple[str, str], list[Drawing]]:
        """The answers whose files are still there, by series and subject, newest first."""
        kept = defaultdict(list)
        for name in os.listdir(self.folder) if self.folder.is_dir() else ():  # noqa: PTH208 (no Path for each file)
            stem, _, suffix = name.rpartition(".")
            drawing = self.by_stem.get(stem)
            if drawing and suffix == drawing.suffix:
                kept[drawing.series, drawing.subject.id].append(drawing)
        return {key: sorted(drawings, key=lambda drawing: -drawing.at) for key, drawings in kept.items()}

    def prune(self, newest: Drawing, keep: int) -> None:
        """Only the band that has just grown is pruned, and only files that a record names are deleted."""
        kept = self.kept().get((newest.series, newest.subject.id), [])
        if newest.series == IMPORTED or len(kept) < keep:
            return
        for path in list(self.folder.iterdir()):
            old = self.by_stem.get(path.stem)
            in_band = old and (old.series, old.subject.id) == (newest.series, newest.subject.id)
            if old and in_band and old.at < kept[keep - 1].at and path.suffix in (".txt", ".svg"):
                path.unlink(missing_ok=True)

    def _add(self, kind: str, records: Iterable[Record]) -> None:
        with open_store(self.records, write=True) as store:
            for record in records:
                body = record.model_dump_json(exclude_defaults=True).encode()
                store.add(f"{self._prefix}{kind}/{uuid.uuid4().hex}", f"watch-{kind}", body)

    def _news(self, kind: str) -> list[bytes]:
        with open_store(self.records) as store:
            rows = store.log(f"{self._prefix}{kind}/", self._read[kind])
        if rows:
            self._read[kind] = rows[-1][0]
        return [body for _, body in rows]


def stem_of(at: float, name: str, unique: str) -> str:
    slug = re.sub(r"[^A-Za-z0-9_-]", "-", name)[:48]
    return f"{datetime.fromtimestamp(at, UTC):%Y%m%d-%H%M%S}_{slug}_{unique}"
