import csv
import io
import json
from collections import Counter
from html import unescape
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from dsheval.errors import BadInput
from dsheval.report import data, escape, terminal
from dsheval.report.files import write_out
from dsheval.report.junit import Case, junit_xml
from dsheval.report.markdown import as_markdown
from dsheval.text import printable
from support.recorded import measured, rows_of

PIECES = [*"\\`*_[]()<>|~#+-=!&@:$.1 a\n\r\t\x00\x1b\ud800中\"',", "http://", "&amp;", "1. ", "<b>"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
github = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@given(texts.filter(str.split))
def test_text_stays_text_in_markdown(text):
    page = github.render(f"{escape.markdown(text)}\n\n{escape.markdown_table(['h'], [[text]])}")
    root = ElementTree.fromstring(f"<page>{page}</page>")
    assert [element.tag for element in root.iter()] == ["page", "p", "table", "thead", "tr", "th", "tbody", "tr", "td"]
    for place in ("p", ".//td"):
        assert root.find(place).text.replace("\u200b", "") == printable(" ".join(text.split()))


def test_markdown_mentions_nobody_and_links_nothing():
    shown = unescape(escape.markdown("@someone #12 https://a.example www.a.example :tada:"))
    assert not any(live in shown for live in ("@someone", "#12", "://", "www.", ":tada:"))


@given(texts)
def test_text_stays_text_in_csv_and_xml(text):
    (_, (cell, number)) = csv.reader(io.StringIO(escape.csv_text("ab", [[text, -1]]).lstrip("\ufeff"), newline=""))
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert (cell.lstrip("'"), number) == (printable(text.replace("\r\n", "\n")).lstrip("'"), "-1")
    root = ElementTree.fromstring(junit_xml(text, {text: [Case(text, "failed", text, text)]}).encode())
    assert (root.find(".//failure").text or "") == printable(text)


def test_csv_has_a_line_for_every_planned_trial(planted):
    lines = list(csv.DictReader(io.StringIO(data.as_csv(planted))))
    assert len(lines) == 390
    assert Counter(line["verdict"] for line in lines)["undone"] == 8
    assert (lines[1]["input"], lines[1]["f1"], lines[1]["answer"][:2]) == ("900", "0.5", "'=")


def test_junit_fails_only_what_is_under_test(planted):
    suites = {suite.get("name"): suite for suite in ElementTree.fromstring(data.as_junit(planted).encode())}
    counts = {
        name: [int(suite.get(k)) for k in ("tests", "failures", "errors", "skipped")] for name, suite in suites.items()
    }
    assert counts["C0.guided"] == [60, 0, 0, 60]
    assert counts["shaky.guided"] == [60, 26, 2, 6]
    assert counts["gates"] == [3, 0, 2, 0]
    assert len({case.get("name") for case in suites["good.guided"]}) == 60
    assert 'failures="1"' in data.as_junit(measured(rows_of("C0", "pf")))


def test_markdown_opens_with_the_finding_and_fits_a_comment(planted):
    text = as_markdown(planted)
    assert text.split("\n\n")[1].startswith("**good helps")
    assert "8 undone" in text
    assert "<img" not in github.render(text)
    assert len(text) < 65_536


def test_the_terminal_table_fits_and_obeys_no_text(planted):
    run = measured(rows_of("C0", "f" * 1500), rows_of("a-plugin-with-a-very-long-name", "p" * 1500), reference=True)
    console = Console(file=io.StringIO(), width=80)
    console.print(terminal.render(planted.summary), terminal.render(run.summary))
    text = console.file.getvalue()
    assert max(map(len, text.splitlines())) <= 80
    assert "\x1b" not in text
    for said in ("1500/1500", "+100 (+99 to +100)*", "0 of 30 scored", "inconclusive", "reference model"):
        assert said in text


def test_the_command_reads_only_and_exits_0_whatever_the_gates_say(cli, planted_spec):
    records = planted_spec.parent / "records"
    ran = cli("report", planted_spec, "--records", records, "--out", "new/report.json")
    report = json.loads((cli.cwd / "new/report.json").read_text())
    assert [gate["state"] for gate in report["summary"]["gates"]] == ["passed", "inconclusive", "inconclusive"]
    assert len(report["trials"]) == 382
    assert "8 of 390 trials are undone" in ran.stderr
    assert "run `dsheval apply" in cli("report", planted_spec, code=2).stderr


def test_a_slip_in_out_loses_nothing(tmp_path):
    spec = tmp_path / "dsheval.yaml"
    spec.write_text("kept")
    for path in (spec, spec / "below.html"):
        with pytest.raises(BadInput):
            write_out(path, "report")
    assert (spec.read_text(), list(tmp_path.iterdir())) == ("kept", [spec])
