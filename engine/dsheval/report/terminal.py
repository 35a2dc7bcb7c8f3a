"""A summary for a terminal of 80 columns."""

from collections.abc import Iterator, Mapping

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from dsheval.report import wording
from dsheval.report.figures import Arm, Summary, TrackSummary
from dsheval.report.wording import NOTHING, gain, number, percent
from dsheval.text import printable

_STYLES = {"better": "green", "worse": "red", "passed": "green", "failed": "red", "inconclusive": "yellow"}


def render(summary: Summary) -> RenderableType:
    parts: list[RenderableType] = [_text(f"{summary.run}: {summary.benchmark}, model {summary.model}", "bold")]
    shared = summary.shared_notes
    for track in summary.tracks:
        heading = wording.term("track", track.track).en
        parts += [Text(), _text(heading, "bold"), _table(track, summary.protocol in ("search", "research"))]
        parts.append(_list([(arm.label, line) for arm in track.arms if (line := "; ".join(_remarks(arm, summary)))]))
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
        gap = f"{gain(test.difference.value)} ({wording.gain_range(test.difference).en})" if test else ""
        last = number(arm.ledger.each(arm.ledger.tokens))
        if outcomes:
            last = f"{record.wins}-{record.ties}-{record.losses}" if record else ""
        table.add_row(
            wording.band(arm),
            _text(arm.label),
            f"{arm.tally.passed}/{arm.tally.scored}" if accuracy else NOTHING,
            f"{percent(accuracy.value)} ({wording.rate_range(accuracy)})" if accuracy else "no score",
            _text(f"{gap}*", _STYLES[test.verdict]) if test and test.verdict != "unclear" else gap,
            last,
        )
    if any(arm.against_baseline and arm.against_baseline.verdict != "unclear" for arm in track.arms):
        table.caption, table.caption_justify = "* differs from C0, allowing for the number of comparisons", "left"
    return table


def _remarks(arm: Arm, summary: Summary) -> Iterator[str]:
    if not arm.tally.scored:
        yield wording.passes(arm.tally).en
    if unscored := wording.unscored(arm.tally, arm.apart).en:
        yield unscored
    if arm.tally.partial:
        yield f"{arm.tally.partial} partial"
    for name, tally in (*arm.brackets.items(), ("apart", arm.apart)):
        if tally and tally.scored:
            yield f"{name} {wording.passes(tally).en}"
    if arm.causes and arm.role != "baseline":
        yield f"misses: {_counts(arm.causes)}"
    if arm.flags:
        yield f"flags: {_counts(arm.flags)}"
    if arm.ledger.trials and arm.ledger.asking_money is not None:
        yield f"cost {wording.figure(arm.ledger.asking_money + (arm.ledger.seeding_money or 0))} {summary.currency}"
    if arm.faults:
        yield f"fault: {next(iter(arm.faults))}"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {code}" for code, count in counts.items())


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
