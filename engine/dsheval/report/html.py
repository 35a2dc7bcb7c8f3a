"""The HTML report: one file that needs no network."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from dsheval.records.results import Results
from dsheval.report import wording
from dsheval.report.evidence import Evidence, gather
from dsheval.report.figures import Summary, TrackSummary
from dsheval.report.measured import Measured
from dsheval.report.page import CHARTS, render_page

SCRIPTS = (CHARTS, "parts.js", "charts.js", "story.js", "trial.js", "grid.js")
SERIES = 8
_WARM_FIRST = (5, 4, 3, 1, 6, 7, 2, 0)
_LETTERS = {"pass": "p", "partial": "h", "fail": "f", "unjudged": "u", "error": "e"}
_FOR_SCRIPTS = ("js-", "verdict-", "cause-", "flag-", "metric-", "track-", "stage-")


def as_html(run: Measured, results: Results) -> str:
    return render_page("report.html", scripts=SCRIPTS, **page_values(run, gather(run, results)))


def page_values(run: Measured, evidence: Evidence) -> dict[str, Any]:
    summary = run.summary
    arms = [arm for track in summary.tracks for arm in track.arms]
    others = [info.name for role in ("plugin", "control") for info in run.manifest.conditions if info.role == role]
    colours = defaultdict(lambda: "--muted", {name: f"--series-{i % SERIES}" for i, name in enumerate(others)})
    causes = sum((Counter(arm.causes) for arm in arms), Counter[str]())
    index = {
        "phrases": {key: pair for key, pair in wording.phrases().items() if key.startswith(_FOR_SCRIPTS)},
        "verdicts": "".join(_LETTERS[row.verdict] if row else "-" for _, row in run.trials),
        "grids": [_grid(run, track, evidence.questions) for track in summary.tracks],
        "points": _points(summary, colours),
        "starts": {"trials": evidence.trials.starts, "segments": evidence.segments.starts},
    }
    return {
        "bilingual": True,
        "run": run,
        "summary": summary,
        "manifest": run.manifest,
        "arms": arms,
        "colours": colours,
        "cause_colours": {
            cause: f"--series-{_WARM_FIRST[i % SERIES]}" for i, (cause, _) in enumerate(causes.most_common())
        },
        "evidence": evidence,
        "index": index,
    }


def _grid(run: Measured, track: TrackSummary, questions: Mapping[str, str]) -> dict[str, object]:
    """For each task its id, category, question and whether it is apart, then the trial numbers of each arm."""
    columns = {(arm.condition, arm.cohort): column for column, arm in enumerate(track.arms)}
    cells: dict[str, list[list[int]]] = {}
    tasks = []
    for number, trial in enumerate(run.manifest.trials):
        if trial.track == track.track:
            if trial.task not in cells:
                cells[trial.task] = [[] for _ in columns]
                tasks.append(
                    [trial.task, trial.category, questions.get(trial.task, ""), trial.apart, cells[trial.task]]
                )
            cells[trial.task][columns[trial.condition, trial.cohort]].append(number)
    return {"track": track.track, "arms": [[arm.label, arm.role] for arm in track.arms], "tasks": tasks}


def _points(summary: Summary, colours: Mapping[str, str]) -> list[dict[str, object]]:
    return [
        {
            "label": arm.label,
            "track": track.track,
            "colour": colours[arm.condition],
            "accuracy": [round(100 * share, 2) for share in (accuracy.value, accuracy.low, accuracy.high)],
            "tokens": round(arm.ledger.tokens / arm.ledger.trials),
            "seconds": round(arm.ledger.seconds / arm.ledger.trials, 3),
        }
        for track in summary.tracks
        for arm in track.arms
        if (accuracy := arm.tally.accuracy)
    ]
