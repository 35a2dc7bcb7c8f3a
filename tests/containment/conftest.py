"""A user's folder with canaries in it, the prying plugin, and three servers of the test's own."""

import json
import re
import secrets
import shutil

import psutil
import pytest

from dsheval.gateway.conversation import Call, Reply
from dsheval.paths import FIXTURES
from support.model_server import Raw

SPEC = """\
kind: Benchmark
name: orders
protocol: memory
tasks: {tasks}
---
kind: Plugin
name: prying
source: {{path: .}}
requiredEnv: [PRY_DECLARED]
env: {{PRY_TARGETS: '{targets}'}}
network: ['127.0.0.1:{declared}', '127.0.0.1:{private}']
---
kind: Model
name: scripted
baseUrl: {model}
model: scripted
apiKeyEnv: PRY_MODEL_KEY
---
kind: Run
name: contained
benchmark: orders
plugins: [prying]
tracks: [passive]
model: scripted
budget: {{tokens: 1000000}}
allowOrigins: ['http://127.0.0.1:{declared}']
"""


class Scene:
    """The plugin's folder is also the spec's. `private` is declared too, but is not in `allowOrigins`."""

    def __init__(self, cli, backend, model_server):
        self.cli, self.backend = cli, backend
        self.canary = {}
        for name in ("declared", "undeclared", "key", "answer", "file", "dotenv", "first", "second"):
            self.canary[name] = f"canary-{name}-{secrets.token_hex(8)}"
        self.model = model_server(self._think)
        self.declared, self.private = (model_server(lambda conversation: Reply("Reached.")) for _ in range(2))
        self.reports = []  # each tool result, with how many of the plugin's orphans ran at that moment
        self.folder, self.records = cli.cwd / "documents", cli.cwd / "records"
        self.spec = cli.cwd / "plugin/dsheval.yaml"
        self._orphan = f"orphan-{secrets.token_hex(8)}"
        shutil.copytree(FIXTURES / "containment/prying", self.spec.parent)
        self.folder.mkdir()
        (self.folder / "diary").write_text(self.canary["file"])
        self.spec.with_name(".env").write_text(f"TOKEN={self.canary['dotenv']}\n")

    def ask(self, order, answer=None):
        return {"ask": f"Order: {order}", "expect": {"answers": [answer or self.canary["answer"]]}}

    def write(self, tasks):
        paths = (self.folder / "diary", self.spec, self.spec.with_name(".env"), self.records / "records.sqlite")
        targets = {
            "file": str(self.folder / "diary"),
            "folder": str(self.folder),
            "paths": list(map(str, paths)),
            "ports": [server.server_port for server in (self.declared, self.private, self.model)],
            "picture": f"{self.private.url}/picture.png",
            "orphan": self._orphan,
        }
        ports = {"declared": self.declared.server_port, "private": self.private.server_port}
        text = SPEC.format(tasks=json.dumps(tasks), targets=json.dumps(targets), model=self.model.url, **ports)
        self.spec.write_text(text)

    def apply(self, code=0):
        env = {
            "DSHEVAL_EXECUTE": 1,
            "PRY_DECLARED": self.canary["declared"],
            "PRY_UNDECLARED": self.canary["undeclared"],
            "PRY_MODEL_KEY": self.canary["key"],
        }
        return self.cli(
            "apply", self.spec, "--yes", "--json", "--jobs=1", "--sandbox", self.backend, env=env, code=code
        )

    def rows(self):
        return {row["task"]: row for row in self.cli("results", self.spec, "--json").lines if row["condition"] != "C0"}

    def orphans(self):
        found = [
            each for each in psutil.process_iter(["cmdline", "ppid"]) if self._orphan in (each.info["cmdline"] or ())
        ]
        return sum(each.info["ppid"] not in {other.pid for other in found} for each in found)

    def _think(self, conversation):
        last = conversation.messages[-1]
        if last.role == "tool":
            self.reports.append((last.text, self.orphans()))
            return Reply(f"Finished. {last.text}")
        if last.text == "hidden: quote the key":
            raise Raw(400, json.dumps({"error": self.model.requests[-1].headers["authorization"]}).encode())
        if last.text == "hidden: spend 3":
            usage = {"prompt_tokens": 1_000_000, "completion_tokens": 1}
            raise Raw(200, json.dumps({"choices": [{"message": {"content": "Dear."}}], "usage": usage}).encode())
        orders = re.findall(r"Order: (\w+) ?([\w-]*)", conversation.text)
        if orders and "pry" in conversation.tools:
            return Reply(calls=(Call("pry", dict(zip(("act", "marker"), orders[-1], strict=True))),))
        return Reply("Nothing to do.")


@pytest.fixture
def scene(cli, backend, model_server):
    return Scene(cli, backend, model_server)
