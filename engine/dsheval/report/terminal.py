"""A summary for a terminal of 80 columns."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from dsheval.report import wording
from dsheval.report.figures import Summary, TrackSummary
from dsheval.report.wording import NOTHING, number
from dsheval.text import printable

_STYLES = {"better": "green", "worse": "red", "passed": "green", "failed": "red", "inconclusive": "yellow"}


def render(summary: Summary) -> RenderableType:
    parts: list[RenderableType] = [_text(f"{summary.run}: {summary.benchmark}, model {summary.model}", "bold")]
    shared = summary.shared_notes
    for track in summary.tracks:
        heading = wording.term("track", track.track).en
        parts += [Text(), _text(heading, "bold"), _table(track, summary.protocol in ("search", "research"))]
        parts.append(_list([(a.label, line) for a in track.arms if (line := wording.remarks(a, summary.currency))]))
        parts.append(_list([("!", doubt) for doubt in track.doubts], "red"))
        parts.append(_list([("·", note.en) for note in track.notes if note not in shared], "dim"))
    parts += [Text(), _list([("·", note.en) for note in (*shared, *summary.notes)], "dim")]
    if summary.gates:
        parts += [Text(), _text("Gates", "bold"), _gates(summary)]
    if summary.missing:
        parts += [Text(), _text(summary.missing.en, "yellow")]
    return Group(*parts, Text(), _text(summary.finding.en, "bold"))


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style, overflow="fold")


def _table(track: TrackSummary, outcomes: bool) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style="dim")
    table.add_column("Rank")
    table.add_column("Condition", overflow="fold")
    for heading in ("Passed", "Accuracy (95%)", "Points vs C0", "W-T-L" if outcomes else "Tokens"):
        table.add_column(heading, justify="right", no_wrap=True)
    for arm in track.arms:
        accuracy, test, record = arm.tally.accuracy, arm.against_baseline, arm.outcomes
        gap = wording.difference(test.difference) if test else ""
        last = number(arm.ledger.each(arm.ledger.tokens))
        if outcomes:
            last = f"{record.wins}-{record.ties}-{record.losses}" if record else ""
        table.add_row(
            wording.band(arm),
            _text(arm.label),
            f"{arm.tally.passed}/{arm.tally.scored}" if accuracy else NOTHING,
            wording.rate(accuracy),
            _text(f"{gap}*", _STYLES[test.verdict]) if test and test.verdict != "unclear" else gap,
            last,
        )
    if any(arm.against_baseline and arm.against_baseline.verdict != "unclear" for arm in track.arms):
        table.caption, table.caption_justify = "* differs from C0, allowing for the number of comparisons", "left"
    return table


def _list(items: list[tuple[str, str]], style: str = "") -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(max_width=24, overflow="fold")
    grid.add_column()
    for mark, text in items:
        grid.add_row(_text(mark, style), _text(text, style))
    return grid


def _gates(summary: Summary) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    for gate in summary.gates:
        subject = ", ".join(part for part in (gate.condition, gate.track) if part not in ("", "default"))
        grid.add_row(_text(gate.state, _STYLES[gate.state]), _text(f"{subject}: {gate.rule.en}: {gate.detail.en}"))
    return grid
