"""Small specs and brains for tests of whole Runs."""

import json
import re
import sqlite3
import time
import zlib
from contextlib import closing
from pathlib import Path

import psutil

from dsheval.gateway.conversation import Call, Reply
from support import ROOT

KEY = "sk-test-0123456789abcdef"
GO = {"DSHEVAL_EXECUTE": "1", "TEST_KEY": KEY}
GOOD = ROOT / "fixtures" / "memory" / "good"


def model_spec(url, extra=""):
    return f"kind: Model\nname: local\nbaseUrl: {url}\nmodel: some-model\napiKeyEnv: TEST_KEY\n{extra}\n"


def write(path, *documents):
    path.write_text("\n---\n".join(document.strip("\n") for document in documents) + "\n")
    return path


def chat_spec(folder, url, count=4, model="", run="", budget=10_000_000):
    """Each task asks for a word of its own, which `echo` gives."""
    rows = "".join(f"t{n},Say word number {n},word{n}\n" for n in range(count))
    (folder / "tasks.csv").write_text("id,ask,answer\n" + rows)
    return write(
        folder / "chat.yaml",
        "kind: Benchmark\nname: words\nprotocol: chat\ntasksFrom: tasks.csv",
        model_spec(url, model),
        f"kind: Run\nname: chat\nbenchmark: words\nmodel: local\nbudget: {{tokens: {budget}}}\n{run}",
    )


def number_asked(conversation):
    return int(re.search(r"number (\d+)", conversation.text)[1])


def echo(conversation):
    return Reply(f"word{number_asked(conversation)}")


def memory_benchmark(*barriers, answer="Thursday"):
    tasks = "".join(
        f"""
  - id: t{n}
    steps:
      - say: Team {n} deploys on Thursday.
      - barrier: {barrier}
      - ask: Which day does team {n} deploy?
        expect: {{answers: [{answer}]}}"""
        for n, barrier in enumerate(barriers)
    )
    return f"kind: Benchmark\nname: days\nprotocol: memory\ntasks:{tasks}"


def memory_run(plugins="", extra=""):
    head = f"kind: Run\nname: memory\nbenchmark: days\ninclude: [{GOOD}/plugin.yaml]\n"
    return f"{head}plugins: [{plugins}]\ntracks: [guided]\n{extra}"


def paid(tokens=10_000_000):
    return f"model: local\nbudget: {{tokens: {tokens}}}\n"


def remembering(conversation):
    """Saves a statement with whichever memory tool is there, and answers from what it is shown."""
    asked, used = "Which day" in conversation.text, conversation.messages[-1].role == "tool"
    fact = re.search(r"Team \d+ deploys on \w+", conversation.text)
    if not used and not asked and "mnemon_runtime_memory" in conversation.tools:
        return Reply(calls=(Call("mnemon_runtime_memory", {"action": "add", "target": "user", "content": fact[0]}),))
    if not used and "notes_save" in conversation.tools:
        return Reply(
            calls=(Call("notes_search", {"text": "team"}) if asked else Call("notes_save", {"text": fact[0]}),)
        )
    return Reply(fact[0] if asked and fact else "I don't know." if asked else "Noted.")


def write_plugin(folder: Path, name, body, rows=None, **manifest):
    """A local plugin whose `apply(ctx)` has that body. Returns its Plugin document."""
    (folder / name).mkdir()
    package = {"name": name, "version": "1.0.0", "type": "module", "main": "index.js"}
    files = {
        "package.json": json.dumps(package | {"dsh": {"bundle": {"patch": "./rows.yml"}}} | manifest),
        "rows.yml": rows or f"- insert: [{{id: {name}, name: {name}}}]",
        "index.js": f"import fs from 'node:fs'\nexport const inject = ['tools']\nexport function apply(ctx) {{{body}}}",
    }
    for file, text in files.items():
        (folder / name / file).write_text(text)
    return f"kind: Plugin\nname: {name}\nsource: {{path: ./{name}}}\nreference: {{save: {{tool: save, args: '{{}}'}}}}"


def verdicts(cli, spec, *options):
    return {(row["condition"], row["task"]): row["verdict"] for row in cli("results", spec, "--json", *options).lines}


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def sandboxed_processes(mark):
    """The processes, in any sandbox, whose environment holds a value that the test gave to its plugin."""
    return [
        process
        for process in psutil.process_iter(["environ", "status"])
        if mark in (process.info["environ"] or {}).values() and process.info["status"] != psutil.STATUS_ZOMBIE
    ]


def everything_in(folder):
    """All bytes of a records folder, with the compressed records unpacked."""
    with closing(sqlite3.connect(folder / "records.sqlite")) as db:
        bodies = db.execute("SELECT body FROM attempts WHERE body IS NOT NULL UNION ALL SELECT body FROM manifests")
        unpacked = [zlib.decompress(body) for (body,) in bodies]
    return b"".join([*unpacked, *(path.read_bytes() for path in folder.rglob("*") if path.is_file())])
