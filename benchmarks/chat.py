"""2,000 chat tasks with an instant model, 16 at a time, against promptfoo and Inspect AI.

Each task is one unstreamed call, scored by its answer, and every runner keeps its usual record of it. After a warm-up
with one task the runners take turns, each time with empty records; the figures are medians. Memory is the peak of the
largest process. A bare client shows how much of the time is the stand-in's.
"""

import itertools
import json
import sys
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks import peers, stand_in
from benchmarks.bench import Bench, Timed, interleaved, same
from benchmarks.table import Finding, amount, faster, within

AT_ONCE = 16
PROMPT = "Repeat the last word: "
_INSPECT_TASK = f"""
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import generate

@task
def words(n):
    samples = [Sample(input=f"{PROMPT}w{{i}}", target=f"w{{i}}") for i in range(n)]
    return Task(dataset=samples, solver=generate(), scorer=match(location="exact"))
"""
_BARE_CLIENT = f"""
import concurrent.futures, http.client, json, sys, urllib.parse
url = urllib.parse.urlsplit("{stand_in.URL}/chat/completions")
def ask(first):
    connection = http.client.HTTPConnection(url.netloc)
    for i in range(first, int(sys.argv[1]), {AT_ONCE}):
        body = dict(model="stand-in", messages=[dict(role="user", content=f"{PROMPT}w{{i}}")])
        connection.request("POST", url.path, json.dumps(body).encode())
        assert json.load(connection.getresponse())["choices"][0]["message"]["content"] == f"w{{i}}"
list(concurrent.futures.ThreadPoolExecutor({AT_ONCE}).map(ask, range({AT_ONCE})))
"""


def prepare(bench: Bench) -> None:
    peers.install(bench.peers)


def measure(bench: Bench) -> Iterator[Finding]:
    count, rounds = (20, 1) if bench.quick else (2000, 3 if bench.full else 2)
    runners = {"dsheval": _ours, "promptfoo": _promptfoo, "Inspect AI": _inspect, "a bare client": _bare}
    names = (f"records-{number}" for number in itertools.count())

    def run(runner: Callable[[Bench, int, str], Timed], tasks: int) -> Timed:
        timed = runner(bench, tasks, next(names))
        same(f"model calls of {runner.__name__}", stand_in.calls(), tasks)
        return timed

    with stand_in.serving("echo"):
        for runner in runners.values():
            run(runner, 1)
        times = interleaved({name: partial(run, runner, count) for name, runner in runners.items()}, rounds)
    ours, peer = times["dsheval"], min("promptfoo", "Inspect AI", key=lambda name: times[name].seconds)
    yield faster(
        f"{count:,} chat tasks, instant model, {AT_ONCE} at a time", ours.seconds, peer, times[peer].seconds, 4
    )
    yield within("Their peak memory", ours.megabytes, peer, times[peer].megabytes, 0.5, "MB")
    each = (
        f"{name} {amount(t.seconds, 's')} ({amount(t.cpu, 's')}, {t.megabytes:.0f} MB)" for name, t in times.items()
    )
    yield f"`chat`, medians of {rounds} (CPU, memory): {'; '.join(each)}. {peers.INSPECT[0]}, {peers.PROMPTFOO}."


def _ours(bench: Bench, count: int, records: str) -> Timed:
    bench.write("words.csv", "id,ask,answer\n" + "".join(f"t{i},{PROMPT}w{i},w{i}\n" for i in range(count)))
    benchmark = "kind: Benchmark\nname: words\nprotocol: chat\ntasksFrom: words.csv\n---\n"
    spec = bench.write("dsheval.yaml", benchmark + stand_in.run_spec(benchmark="words"))
    timed = bench.apply(spec, records, "--jobs", AT_ONCE)
    same("passes of dsheval", sum(row["verdict"] == "pass" for row in bench.rows(spec, records)), count)
    return timed


def _promptfoo(bench: Bench, count: int, records: str) -> Timed:
    """It exits with 100 unless every test passes."""
    installed = peers.Peers(bench.peers)
    config = {
        "prompts": [PROMPT + "{{word}}"],
        "providers": [{"id": "openai:chat:stand-in", "config": {"apiBaseUrl": stand_in.URL, "apiKey": "none"}}],
        "tests": [{"vars": {"word": f"w{i}"}, "assert": [{"type": "equals", "value": f"w{i}"}]} for i in range(count)],
    }
    command = [installed.promptfoo, "eval", "-c", bench.write("config.json", json.dumps(config)), "-j", AT_ONCE]
    quiet = ("--no-cache", "--no-table", "--no-progress-bar", "--no-share")
    return bench.time([*command, *quiet], installed.environment(bench.folder / records))


def _inspect(bench: Bench, count: int, records: str) -> Timed:
    installed = peers.Peers(bench.peers)
    environment = installed.environment(bench.folder / "home") | {"MOCK_BASE_URL": stand_in.URL, "MOCK_API_KEY": "none"}
    command = [installed.inspect, "eval", bench.write("task.py", _INSPECT_TASK).name, "-T", f"n={count}"]
    command += ["--model", "openai-api/mock/stand-in", "--max-connections", AT_ONCE, "--max-samples", AT_ONCE]
    timed = bench.time([*command, "--display", "none", "--log-dir", records], environment)
    (log,) = (bench.folder / records).glob("*.eval")
    results = json.loads(bench.time([installed.inspect, "log", "dump", "--header-only", log], environment).stdout)[
        "results"
    ]
    passed = results["completed_samples"] * results["scores"][0]["metrics"]["accuracy"]["value"]
    same("passes of Inspect AI", passed, count)
    return timed


def _bare(bench: Bench, count: int, records: str) -> Timed:
    return bench.time([sys.executable, "-I", "-c", _BARE_CLIENT, count], {})
