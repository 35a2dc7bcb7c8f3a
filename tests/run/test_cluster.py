"""A real scheduler and two worker processes on loopback, each with a cache of its own, set up as the manual says."""

import json
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest

from dsheval.paths import cache_dir
from support import ROOT
from support.docs import examples
from support.runs import (
    KEY,
    chat_spec,
    echo,
    memory_benchmark,
    memory_run,
    model_spec,
    paid,
    remembering,
    until,
    verdicts,
    write,
)

CONSENT = {"DSHEVAL_EXECUTE": 1}  # The coordinator has no key.


@pytest.fixture
def cluster(cli, tmp_path, rootfs, monkeypatch):
    def start(*arguments, **env):
        command = [sys.executable, "-m", "distributed.cli.dask_" + arguments[0], *map(str, arguments[1:])]
        quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        log = stack.enter_context((tmp_path / "cluster.log").open("a"))
        process = stack.enter_context(subprocess.Popen([*command, *quiet], cwd=tmp_path, env=cli.env(env), stderr=log))
        stack.callback(process.kill)
        return process

    blocks = {block.language: block.text for block in examples(ROOT / "docs" / "cluster.md")}
    subprocess.run(["sh", "-ec", blocks["sh"]], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "dask.yaml").write_text(blocks["yaml"])
    monkeypatch.setenv("DASK_CONFIG", "dask.yaml")
    with ExitStack() as stack:
        file = tmp_path / "scheduler.json"
        start("scheduler", "--protocol", "tls", "--port", 0, "--scheduler-file", file)
        address = json.loads(until(lambda: file.exists() and file.read_text()))["address"]
        mirror = {"DSHEVAL_MIRROR": cache_dir() / "downloads", "TEST_KEY": KEY}
        options = ["--no-nanny", "--nthreads", 2, "--local-directory", tmp_path]
        workers = [start("worker", address, *options, DSHEVAL_CACHE=tmp_path / f"cache{n}", **mirror) for n in (0, 1)]
        until(lambda: (tmp_path / "cluster.log").read_text().count("Registered to") == 2)
        yield address, workers


def test_killing_a_worker_loses_and_repeats_nothing(cli, model_server, tmp_path, cluster):
    (address, workers), killed = cluster, threading.Event()
    server = model_server(lambda c: ("Which day" not in c.text or killed.wait()) and remembering(c))
    documents = (memory_benchmark("restart", "restart"), model_spec(server.url), memory_run("good", paid()))
    spec = write(tmp_path / "spec.yaml", *documents)
    process = cli.start("apply", spec, "--yes", "--json", "--sandbox", "bwrap", "--cluster", address, env=CONSENT)
    until(lambda: process.poll() is not None or sum("Which day" in str(r.body) for r in server.requests) >= 3, 400)
    workers[0].kill()
    killed.set()
    stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    assert json.loads(stdout)["ran"]["segment"] == 8
    assert list(verdicts(cli, spec).values()) == ["fail", "pass"] * 2
    assert sum("Which day" not in str(request.body) for request in server.requests) == 6
    assert all(list((tmp_path / f"cache{n}" / "trees").iterdir()) for n in (0, 1))


def test_the_budget_holds_across_workers(cli, model_server, tmp_path, cluster):
    server = model_server(echo)
    spec = chat_spec(tmp_path, server.url, 100, budget=300)
    cli("apply", spec, "--yes", "--cluster", cluster[0], env=CONSENT, code=3)
    rows, status = cli("results", spec, "--json").lines, cli("status", spec, "--json").json
    costs = [row["asking"]["input"] + row["asking"]["output"] for row in rows]
    assert (len(rows), sum(costs)) == (len(server.requests), status["tokens"])
    assert 300 <= status["tokens"] < 300 + 4 * max(costs)
