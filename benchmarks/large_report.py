"""Time the report of 30,000 made-up trials: building it, opening it in Chromium and opening one trial.

python benchmarks/large_report.py [--tasks 1875] [--keep DIR]
"""

import argparse
import json
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from dsheval.records.score import Check, Cost
from dsheval.records.transcript import Injection, ModelCall, Segment, ToolCall, Turn, Usage

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.recorded import measured, record, rows_of

PLUGINS = 7
CONVERSATIONS = 10
CAUSES = ("never-stored", "not-retrieved", "not-used")
draw = random.Random(1)
WORDS = ["".join(draw.choices("etaoinshrdlu", k=draw.randint(2, 9))) for _ in range(3000)]


def prose(words):
    return " ".join(draw.choices(WORDS, k=words))


STANDING = "\n".join(prose(15) for _ in range(25))
SESSIONS = [[prose(500) for _ in range(25)] for _ in range(CONVERSATIONS)]


def arm(condition, track, rate, tasks, size):
    return rows_of(
        condition,
        draw.choices("pf", (rate, 1 - rate), k=tasks),
        track,
        group=lambda i: f"conversation-{i % CONVERSATIONS}",
        category=lambda i: ("single-hop", "multi-hop", "temporal")[i % 3],
        answer=lambda i: prose(20),
        cause=lambda i: draw.choice(CAUSES),
        checks=lambda i: (Check(name="answers", held=False, detail=prose(8)),),
        metrics=lambda i: {"f1": draw.random()},
        asking=lambda i: Cost(input=size + i % 99, output=40, model_calls=2, first_prompt=size, seconds=size / 999),
        seeding=lambda i: {f"{condition}{track}{i % CONVERSATIONS}": Cost(input=size * 90, output=900, seconds=80)},
    )


def segments_of(questions):
    call = ModelCall(at=1.5, seconds=0.8, usage=Usage(input=2000, output=20))
    seedings = [Segment(turns=[Turn(kind="say", text=text, answer="Noted.") for text in told]) for told in SESSIONS]

    def segments(row):
        number = int(row.task[1:])
        recalled, injected = prose(80), prose(30)
        turn = Turn(
            kind="ask",
            text=questions[number],
            answer=row.answer,
            at=1.4,
            seconds=2,
            tool_calls=(ToolCall(name="recall", arguments={"query": questions[number]}, result=recalled, at=2.4),),
            model_calls=(call, call),
            injections=(Injection(source="plugin", text=injected),),
            context="\n".join((STANDING, injected, questions[number], recalled)),
        )
        asking = Segment(turns=(turn,), boot_seconds=1.4, written=("home/.dsh/memory.json",))
        return {next(iter(row.seeding)): seedings[number % CONVERSATIONS], (row.condition, row.track, number): asking}

    return segments


def build(spec):
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "dsheval", "report", spec.name, "--out", "report.html"]
    subprocess.run(command, cwd=spec.parent, check=True)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {
        "build_seconds": wall,
        "build_cpu_seconds": cpu,
        "megabytes": spec.with_name("report.html").stat().st_size / 1e6,
    }


def browse(report):
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        began = time.perf_counter()
        page.goto(report.as_uri(), wait_until="commit")
        page.wait_for_selector("button.cell")
        opened = time.perf_counter()
        page.locator("button.cell").first.click()
        page.wait_for_selector("dialog .said.model")
        return {"open_seconds": opened - began, "trial_seconds": time.perf_counter() - opened}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1875, help="for each of 8 conditions on 2 tracks")
    parser.add_argument("--keep", type=Path, help="an empty folder in which to leave the records and the report")
    options = parser.parse_args()
    rates = {"C0": 0.02, **{f"plugin-{i + 1}": 0.3 + 0.07 * i for i in range(PLUGINS)}}
    run = measured(
        *(
            arm(condition, track, rate * share, options.tasks, draw.randint(900, 9000))
            for track, share in (("passive", 0.7), ("guided", 1))
            for condition, rate in rates.items()
        )
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        spec = record(folder, run, segments_of([f"{prose(10)}?" for _ in range(options.tasks)]))
        figures = {"trials": len(run.rows), **build(spec), **browse(folder / "report.html")}
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
