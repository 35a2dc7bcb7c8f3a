"""The trials behind a report, packed so that the page opens without reading them.

Trials and segments are numbered, and kept in compressed chunks that the page decodes when one is opened.
"""

import base64
import zlib
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from typing import Any

from pydantic_core import from_json, to_json

from dsheval.records.manifest import PlannedTrial
from dsheval.records.results import Results
from dsheval.records.score import Row, Trial
from dsheval.records.transcript import Admission, WebRequest
from dsheval.report.measured import Measured
from dsheval.spec.setup import BASELINE
from dsheval.text import one_line

CHUNK_BYTES = 1 << 19
LONGEST_TEXT = 100_000
TEXT_BUDGET = 40_000_000
"""In a large run, no one text keeps more than an equal share of this many characters."""
SHORTEST_SHARE = 1_500
_packer = ThreadPoolExecutor(1)  # zlib lets go of the interpreter, so it works while the next chunk is read
Stored = dict[str, Any]
"""A record as it is stored. Segments only pass through here, and typing them would double the time that takes."""


class Chunks:
    """A list of JSON values. Unless compressed, its bytes are the same on every machine and anyone can search them."""

    def __init__(self, *, compressed: bool) -> None:
        self._pack = _compressed if compressed else _plain
        self.starts: list[int] = []
        self._packed: list[Future[str]] = []
        self._count = self._size = 0
        self._open: list[bytes] = []

    def add(self, value: object, longest: int) -> int:
        data = to_json(value, inf_nan_mode="null")
        # No text holds a bare quote, so no text is longer than the longest of these pieces.
        if len(data) > longest and max(map(len, data.split(b',"'))) > longest:
            data = to_json(_clipped(value, longest), inf_nan_mode="null")
        self._open.append(data)
        self._count += 1
        self._size += len(data)
        if self._size > CHUNK_BYTES:
            self.close()
        return self._count - 1

    def close(self) -> None:
        if self._open:
            self.starts.append(self._count - len(self._open))
            self._packed.append(_packer.submit(self._pack, b"[%b]" % b",".join(self._open)))
            self._open, self._size = [], 0

    @property
    def packed(self) -> list[str]:
        return [chunk.result() for chunk in self._packed]


def _compressed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 2)).decode()


def _plain(data: bytes) -> str:
    return data.decode().replace("<", "\\u003c")


def _clipped(value: object, longest: int) -> object:
    if isinstance(value, str) and len(value) > longest:
        cut = f"\n[… {len(value) - longest:,} characters are left out of this report; see `dsheval show` …]\n"
        return value[: longest // 2] + cut + value[-longest // 2 :]
    if isinstance(value, dict):
        return {key: _clipped(item, longest) for key, item in value.items()}
    return [_clipped(item, longest) for item in value] if isinstance(value, list | tuple) else value


@dataclass
class Touched:
    """What one condition did beyond answering."""

    offered: set[str] = field(default_factory=set)
    called: Counter[str] = field(default_factory=Counter)
    approved: Counter[str] = field(default_factory=Counter)
    reached: Counter[str] = field(default_factory=Counter)
    refused: Counter[str] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)
    warnings: tuple[str, ...] = ()

    def admit(self, admission: Admission) -> None:
        self.offered.update(admission.tools)
        self.warnings = admission.warnings
        self._request(admission.requests)

    def add(self, segment: Stored) -> None:
        self.offered.update(segment.get("plugin_tools", ()))
        for path in segment.get("written", ()):
            self.written[path] += 1
        self._request(WebRequest(**request) for request in segment.get("requests", ()))
        for turn in segment.get("turns", ()):
            for name in turn.get("approvals", ()):
                self.approved[name] += 1
            for call in turn.get("tool_calls", ()):
                (self.refused if call.get("refused") else self.called)[call["name"]] += 1

    def _request(self, requests: Iterable[WebRequest]) -> None:
        for request in requests:
            host = request.host if request.port in (0, 80, 443) else f"{request.host}:{request.port}"
            (self.refused if request.refused else self.reached)[host] += 1


@dataclass
class Evidence:
    trials: Chunks  # in the manifest's order
    segments: Chunks
    questions: dict[str, str] = field(default_factory=dict)
    touched: dict[str, Touched] = field(default_factory=dict)


def gather(run: Measured, results: Results | None) -> Evidence:
    """Without `results` there are only the rows, as on the public site."""
    evidence = Evidence(Chunks(compressed=results is not None), Chunks(compressed=True))
    longest = max(SHORTEST_SHARE, min(LONGEST_TEXT, TEXT_BUDGET // max(1, len(run.rows))))
    numbers, questions = _pack_segments(results, evidence, longest) if results else ({}, {})
    done = results.store.done() if results else {}
    for trial, row in run.trials:
        detail = _row_detail(trial, row)
        if results:
            detail["segments"] = [numbers[key] for key in trial.segments if key in numbers]
            detail["stages"] = {name: results.store.value(key) for name, key in trial.stages.items() if key in done}
            if row and row.attempts > 1:
                detail["faults"] = [f"{attempt.kind}: {attempt.fault}" for attempt in results.story(trial).faults]
        if trial.segments and trial.segments[-1] in questions:
            evidence.questions.setdefault(trial.task, questions[trial.segments[-1]])
        evidence.trials.add(detail, longest)
    evidence.trials.close()
    evidence.segments.close()
    return evidence


def _row_detail(trial: PlannedTrial, row: Row | None) -> Stored:
    if row is None:
        return {name: getattr(trial, name) for name in Trial.model_fields} | {"verdict": "undone"}
    return {**vars(row), "seeding": sum(cost.input + cost.output for cost in row.seeding.values())}


def _pack_segments(results: Results, evidence: Evidence, longest: int) -> tuple[dict[str, int], dict[str, str]]:
    """The number of each segment, and its last question."""
    numbers, questions, standing = {}, {}, _standing_lines(results)
    for condition in results.manifest.conditions:
        touched = evidence.touched[condition.name] = Touched()
        if admission := results.admission(condition.name):
            touched.admit(admission)
        for key in results.segment_keys(condition.name):
            segment = from_json(results.store.body(key))
            touched.add(segment)
            if key in numbers:
                continue
            for turn in segment.get("turns", ()):
                if turn["kind"] == "ask":
                    questions[key] = one_line(turn["text"].strip().partition("\n\n")[0], 160)
                    lines = turn.get("context", "").split("\n")
                    turn["context"] = "\n".join(filterfalse(standing.__contains__, lines)).strip()
            numbers[key] = evidence.segments.add({**segment, "state": None}, longest)
    return numbers, questions


def _standing_lines(results: Results) -> set[str]:
    """DSH's own prompt: the lines that reach the model under C0 whatever the question. They would bury the rest."""
    keys = results.segment_keys(BASELINE)
    turns = (turn for key in islice(keys, 20) for turn in results.segment(key).turns if turn.context)
    contexts = {turn.text: set(turn.context.split("\n")) for turn in turns}
    return set.intersection(*contexts.values()) if len(contexts) > 1 else set()
