"""A report that fits a pull request: the finding and the tables first, the detail folded."""

from collections.abc import Iterable, Iterator

from dsheval.report import wording
from dsheval.report.escape import markdown, markdown_table
from dsheval.report.figures import Arm, Summary, TrackSummary
from dsheval.report.measured import Measured
from dsheval.report.wording import NOTHING, number
from dsheval.text import shorten

MISSES_SHOWN = 20
_VERDICTS = {"better": "better", "worse": "worse", "unclear": ""}


def as_markdown(run: Measured) -> str:
    summary = run.summary
    blocks = [
        f"## {markdown(f'{summary.run}: {summary.benchmark}, model {summary.model}')}",
        f"**{markdown(summary.finding.en)}**",
        f"> {markdown(summary.missing.en)}" if summary.missing else "",
        _gates(summary),
        *(block for track in summary.tracks for block in _track(track, summary)),
        _bullets(note.en for note in (*summary.shared_notes, *summary.notes)),
        _misses(run),
        _versions(run),
        markdown(run.manifest.credit),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown(line)}" for line in lines)


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _gates(summary: Summary) -> str:
    rows = [(gate.state, gate.condition, gate.track, gate.rule.en, gate.detail.en) for gate in summary.gates]
    return markdown_table(("Gate", "Condition", "Track", "Rule", "Measured"), rows) if rows else ""


def _track(track: TrackSummary, summary: Summary) -> Iterator[str]:
    yield f"### {markdown(wording.term('track', track.track).en)}"
    if len(summary.tracks) > 1:
        yield markdown(track.finding.en)
    headings = ("Rank", "Condition", "Passed", "Accuracy (95%)", "Points vs C0 (95%)", "Tokens", "Seconds")
    yield markdown_table(headings, map(_figures, track.arms), right_from=2)
    remarks = [f"{arm.label}: {line}" for arm in track.arms if (line := wording.remarks(arm, summary.currency))]
    yield _bullets([*track.doubts, *remarks, *(note.en for note in track.notes if note not in summary.shared_notes)])


def _figures(arm: Arm) -> list[str]:
    test, ledger = arm.against_baseline, arm.ledger
    return [
        wording.band(arm),
        arm.label,
        wording.passes(arm.tally).en,
        wording.rate(arm.tally.accuracy),
        f"{wording.difference(test.difference)} {_VERDICTS[test.verdict]}".strip() if test else NOTHING,
        number(ledger.each(ledger.tokens)),
        number(ledger.each(ledger.seconds), 1),
    ]


def _misses(run: Measured) -> str:
    plugins = {info.name for info in run.manifest.conditions if info.role == "plugin"}
    rows = [row for row in run.rows if row.verdict in ("fail", "partial") and (row.condition in plugins or not plugins)]
    lines = [
        (row.condition, row.track, shorten(row.task, 80), row.cause, shorten(row.reason, 160))
        for row in rows[:MISSES_SHOWN]
    ]
    title = f"Misses ({len(rows)})" if len(rows) == len(lines) else f"The first {len(lines)} of {len(rows):,} misses"
    return _folded(title, markdown_table(("Condition", "Track", "Task", "Cause", "Reason"), lines)) if rows else ""


def _versions(run: Measured) -> str:
    rows = [(origin.role, origin.name, origin.version, origin.digest) for origin in run.origins]
    rows.append(("tool", "dsheval", run.manifest.version, ""))
    return _folded("Versions and digests", markdown_table(("Part", "Name", "Version", "Digest"), rows))
