"""What the board shows, as JSON values."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from statistics import median
from typing import Any

from dsheval.spec.watch import MAX_MODELS
from dsheval.watch.entries import IMPORTED, Drawing, Exam, Subject
from dsheval.watch.watcher import Watcher

Json = dict[str, Any]
MAX_POINTS = 240
MAX_CHANGES = 20


class View:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._lineup, self._history = watcher, watcher.lineup, watcher.history
        self._totals: dict[tuple[str, str], tuple[int, Json]] = {}

    def state(self, series: str) -> Json:
        watcher, lineup, watch = self._watcher, self._lineup, self._lineup.watch
        self._history.refresh()
        every_series = self._series()
        series = series if series in every_series else lineup.series
        return {
            "name": watch.name,
            "description": watch.description,
            "prompt": watch.prompt,
            "series": series,
            "current": lineup.series,
            "allSeries": every_series,
            "intervalMinutes": lineup.interval_minutes,
            "timeoutSeconds": watch.timeout_seconds,
            "concurrency": watch.concurrency,
            "maxImages": watch.max_images,
            "maxModels": MAX_MODELS,
            "paused": lineup.paused,
            "nextRound": watcher.next_round,
            "done": watcher.done,
            "busy": len(watcher.jobs),
            "problem": "; ".join(watcher.problems.values()),
            "choices": [choice.stated() for choice in lineup.choices],
            "bands": self._bands(series),
        }

    def offer(self) -> list[Json]:
        """The providers of the settings dialog, each with the spec's Models that use it."""
        targets = [self._lineup.named(name) for name in self._lineup.models]
        return [
            {
                "id": provider.id,
                "url": provider.base_url,
                "key": provider.key_name,
                "specs": [target.subject.model_dump() for target in targets if target.provider.id == provider.id],
                "models": provider.models,
            }
            for provider in self._lineup.providers.values()
        ]

    def trend(self, series: str, subject: str) -> Json:
        """Every round, pruned or not. Beyond MAX_POINTS, neighbouring rounds share a point."""
        drawings = sorted(self._history.drawings.get(series, {}).get(subject, ()), key=lambda drawing: drawing.at)
        drawings = [drawing for drawing in drawings if drawing.outcome != "error" or drawing.outage]
        answered = [drawing for drawing in drawings if drawing.served]
        served = [next(same) for _, same in groupby(answered, key=lambda drawing: drawing.served)]
        exams = [exam for exam in self._exams(series, subject) if exam.scored]
        return {
            "points": [_point(group) for group in _groups(drawings)],
            "served": [{"at": drawing.at, "name": drawing.served} for drawing in served[-MAX_CHANGES:]],
            "finishes": Counter(drawing.finish for drawing in drawings if drawing.finish).most_common(MAX_CHANGES),
            "exams": [_exam_point(group) for group in _groups(exams)],
        }

    def _series(self) -> dict[str, float | None]:
        """The time of the first round of each series."""
        firsts = {
            series: min((drawings[0].at for drawings in bands.values() if drawings), default=None)
            for series, bands in self._history.drawings.items()
        }
        return {self._lineup.series: None} | firsts

    def _bands(self, series: str) -> list[Json]:
        """The chosen models in their order, then every other that has a history."""
        past = {subject: drawings for subject, drawings in self._history.drawings.get(series, {}).items() if drawings}
        chosen = {target.subject.id: target.subject for target in self._lineup.targets if series == self._lineup.series}
        others = sorted((ds[-1] for subject, ds in past.items() if subject not in chosen), key=lambda last: -last.at)
        kept = self._history.kept()
        return [
            {
                **self._band(series, subject, past.get(subject.id, [])),
                "watched": subject.id in chosen,
                "tiles": [as_json(drawing) for drawing in kept.get((series, subject.id), ())],
            }
            for subject in (*chosen.values(), *(last.subject for last in others))
        ]

    def _band(self, series: str, subject: Subject, drawings: list[Drawing]) -> Json:
        if self._totals.get((series, subject.id), (-1,))[0] != len(drawings):
            self._totals[series, subject.id] = len(drawings), _totals(drawings)
        job = self._watcher.jobs.get(subject.id) if series == self._lineup.series else None
        exams = self._exams(series, subject.id)
        drift = next((exam.drift for exam in reversed(exams) if exam.drift), None)
        return {
            **subject.model_dump(),
            **self._totals[series, subject.id][1],
            "job": job and {"phase": job.phase, "since": job.since},
            "exam": exams[-1].model_copy(update={"drift": drift}).figures() if exams else None,
            "revision": len(drawings) + len(exams),
        }

    def _exams(self, series: str, subject: str) -> list[Exam]:
        """Those of the benchmark as it was last taken."""
        exams = [] if series == IMPORTED else self._history.exams.get(subject, [])
        return [exam for exam in exams if exam.version == exams[-1].version]


def as_json(drawing: Drawing) -> Json:
    return drawing.model_dump(exclude={"subject", "series"})


def _totals(drawings: list[Drawing]) -> Json:
    last = max(drawings, key=lambda drawing: drawing.at, default=None)
    served = next((drawing.served for drawing in reversed(drawings) if drawing.served), "")
    return {**(_point(drawings) if drawings else {}), "last": last and as_json(last), "served": served}


def _groups(items: Sequence[Any]) -> list[Sequence[Any]]:
    size = max(1, math.ceil(len(items) / MAX_POINTS))
    return [items[start : start + size] for start in range(0, len(items), size)]


def _point(drawings: Sequence[Drawing]) -> Json:
    """The time and tokens are medians over the answers: a timeout says nothing of how long one takes."""
    answers = [drawing for drawing in drawings if drawing.outcome != "error"]
    seconds = [drawing.seconds for drawing in answers if drawing.seconds is not None]
    tokens = [drawing.usage.output for drawing in answers if drawing.usage]
    pictures = sum(drawing.outcome == "picture" for drawing in answers)
    return {
        "at": drawings[-1].at,
        "seconds": median(seconds) if seconds else None,
        "tokens": median(tokens) if tokens else None,
        "pictures": pictures,
        "cutOff": (cut_off := sum(drawing.cause == "cut-off" for drawing in answers)),
        "declined": len(answers) - pictures - cut_off,
        "outages": sum(drawing.outage for drawing in drawings),
    }


def _exam_point(exams: Sequence[Exam]) -> Json:
    return {
        "at": exams[-1].at,
        "accuracy": sum(exam.accuracy or 0 for exam in exams) / len(exams),
        "drop": any(exam.drift and exam.drift.drop for exam in exams),
    }
