"""Records that a release wrote must open, whole, in every later one. Never change a sample; add one."""

import shutil
from pathlib import Path

import pytest

from dsheval.records.store import FORMAT

SAMPLES = sorted(Path(__file__).parent.glob("format-*"))


def test_the_current_format_has_a_sample():
    assert f"format-{FORMAT}" in [sample.name for sample in SAMPLES]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_sample_opens_whole(cli, tmp_path, sample):
    shutil.copytree(sample / "kept", tmp_path / "records")
    spec = sample / "dsheval.yaml"
    rows = {(row["condition"], row["track"]): row for row in cli("results", spec, "--json").lines}
    assert {trial: (row["verdict"], row["cause"]) for trial, row in rows.items()} == {
        ("C0", "passive"): ("fail", "never-stored"),
        ("C0", "guided"): ("fail", "never-stored"),
        ("good", "passive"): ("fail", "never-stored"),
        ("good", "guided"): ("pass", ""),
        ("absent", "passive"): ("error", "fault"),
        ("absent", "guided"): ("error", "fault"),
    }
    story = cli("show", spec, "code", "--plugin", "good", "--track", "guided", "--json").json
    assert [turn["tool_calls"][0]["name"] for segment in story["segments"] for turn in segment["turns"]] == [
        "notes_save",
        "notes_search",
    ]
    spent = sum(cost["input"] + cost["output"] for r in rows.values() for cost in (r["asking"], *r["seeding"].values()))
    assert cli("status", spec, "--json").json["tokens"] == spent > 0
    assert "at least 100%" in cli("report", spec, "--format", "md").stdout
