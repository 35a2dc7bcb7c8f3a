"""A provider whose models draw, refuse, hang and fail, and a Watch that asks them."""

import json
import select
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

KEY = "sk-watch-0123456789abcdef"
PICTURE = '<svg viewBox="0 0 4 3"><rect width="4" height="3" fill="#9cf"/><circle cx="1" cy="2" r=".7"/></svg>'
ATTACK = "fetch('/api/settings',{method:'POST',body:JSON.stringify({intervalMinutes:7})});document.title='ran'"
ANSWERS = {
    "draws": (f"```html\n<!DOCTYPE html><html><body>{PICTURE}</body></html>\n```", "stop"),
    "refuses": (f'I will not draw that. <video src=x onerror="{ATTACK}">', "stop"),
    "cut": (PICTURE[:60], "length"),
    "silent": ("", "stop"),
    "scripted": (f'<svg viewBox="0 0 4 3" onload="{ATTACK}"><script>{ATTACK}</script><circle r="2"/></svg>', "stop"),
}


class Studio(ThreadingHTTPServer):
    """A model does what the first word of its name says. Unlike `model_server`, it sees a client hang up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.listings, self.hanging = [], [], set()
        self.quiz = lambda question: "no idea"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def asked(self):
        return [body["model"] for _, body in self.requests]

    def handle_error(self, *_):
        pass


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.listings.append(self.headers["authorization"])
        self._send(200, {"data": [{"id": "draws"}, {"id": "draws-too"}, {"id": "<b>draws</b>"}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append((self.headers["authorization"], body))
        habit, asked = body["model"].partition("-")[0], body["messages"][-1]["content"]
        if "?" in asked:
            text, finish = self.server.quiz(asked), "stop"
        else:
            text, finish = ANSWERS.get(habit, (None, None))
        if habit == "fails":
            self._send(500, {"error": f"out of ink, {self.headers['authorization']}"})
        elif text is None:
            self.server.hanging.add(self)
            select.select([self.connection], [], [], 120)
            self.server.hanging.discard(self)
        else:
            choice = {"message": {"content": text}, "finish_reason": finish}
            usage = {"prompt_tokens": 90, "completion_tokens": 1234}
            self._send(200, {"model": f"{body['model']}-0105", "choices": [choice], "usage": usage})

    def _send(self, status, value):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


class User:
    """Someone with a spec, a key and a home of their own."""

    key = KEY

    def __init__(self, cli, studio):
        self.cli, self.studio, self.boards = cli, studio, []
        self.spec, self.dsh, self.records = cli.cwd / "watch.yaml", cli.cwd / "dsh", cli.cwd / "records"
        self.folder = self.records / "watch" / "pelican"
        self.env = {"DSHEVAL_EXECUTE": "1", "STUDIO_KEY": KEY}
        self.dsh.mkdir()

    def write(self, *models, more=""):
        documents = [
            f"kind: Model\nname: {name}\nbaseUrl: {self.studio.url}\nmodel: {name}\napiKeyEnv: STUDIO_KEY\n"
            for name in models
        ]
        watch = f"kind: Watch\nname: pelican\nmodels: [{', '.join(models)}]\n{more}\n"
        self.spec.write_text("---\n".join([*documents, watch]))

    def once(self, code=0, **env):
        return self.cli("watch", self.spec, "--once", "--json", "--yes", env=self.env | env, code=code)

    def board(self):
        """Starts the command, and gives an HTTP client for its board."""
        process = self.cli.start("watch", self.spec, "--port", 0, "--json", "--yes", env=self.env)
        self.boards.append(process)
        first = process.stdout.readline()
        assert first, process.stderr.read()
        return httpx.Client(base_url=json.loads(first)["url"], trust_env=False, verify=False, timeout=60)

    def interrupt(self):
        process = self.boards.pop()
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=60)
        assert process.returncode == 130 and "Traceback" not in stderr, stderr
        return stderr

    def parts(self):
        """The lineup and the history, in this process."""
        from dsheval.spec.load import load
        from dsheval.spec.watch import Watch
        from dsheval.watch.history import History
        from dsheval.watch.lineup import Lineup

        project, history = load(self.spec), History(self.records, "pelican")
        history.refresh()
        return Lineup(project, project.only(Watch), history.folder), history

    @staticmethod
    def until(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "it never came about"
            time.sleep(0.01)
        return found


@pytest.fixture
def user(cli, monkeypatch):
    someone = User(cli, Studio())
    monkeypatch.setenv("HOME", str(cli.cwd))
    monkeypatch.setenv("DSH_HOME", str(someone.dsh))
    monkeypatch.setenv("STUDIO_KEY", KEY)
    monkeypatch.delenv("DEEPSEEK_BASE_URL", raising=False)
    yield someone
    for process in someone.boards:
        process.kill()
        process.communicate()
    someone.studio.shutdown()
    someone.studio.server_close()
