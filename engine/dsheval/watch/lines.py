"""One model's part of a round, as a line for the terminal or for a program."""

import time
from pathlib import Path
from typing import Any

from dsheval.watch.entries import Drawing, Exam
from dsheval.watch.history import History


def json_line(drawing: Drawing, exam: Exam | None, history: History) -> dict[str, Any]:
    file = _file(drawing, history)
    return {
        "model": drawing.subject.name,
        "requested": drawing.subject.model,
        "provider": drawing.subject.provider,
        **drawing.model_dump(exclude={"subject", "stem"}),
        "file": file and str(file.resolve()),
        "benchmark": exam and exam.figures(),
    }


def text_line(drawing: Drawing, exam: Exam | None, history: History) -> str:
    parts = [
        time.strftime("%H:%M:%S", time.localtime(drawing.at)),
        drawing.subject.name,
        drawing.outcome + (f" ({drawing.cause})" if drawing.cause else ""),
        "" if drawing.seconds is None else f"{drawing.seconds:.1f} s",
        f"{'about ' * drawing.usage.estimated}{drawing.usage.output:,} tokens" if drawing.usage else "",
        drawing.detail,
        str(_file(drawing, history) or ""),
    ]
    return "  ".join(filter(None, parts)) + (f"\n{'':10}{_exam_text(exam)}" if exam else "")


def _exam_text(exam: Exam) -> str:
    figures = exam.figures()
    text = f"{exam.benchmark}: " + (f"{figures['passed']} of {exam.scored} passed" if exam.scored else "no task scored")
    if figures["unscored"]:
        text += f", {figures['unscored']} not scored"
    if exam.drift and exam.drift.drop:
        text += f"; DROP from {exam.drift.before:.0%} to {exam.drift.now:.0%} (p = {exam.drift.p:.1g})"
    return text + (f"; {exam.fault}" if exam.fault else "")


def _file(drawing: Drawing, history: History) -> Path | None:
    return history.file(drawing.stem, drawing.suffix) if drawing.stem else None
