"""The real `dsheval` command, run as a user would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


@dataclass
class Cli:
    cwd: Path

    def __call__(self, *args, env=None, code=0, cwd=None):
        """Runs it to its end and checks the exit code, unless that is None."""
        process = self.start(*args, env=env, cwd=cwd)
        try:
            stdout, stderr = process.communicate()
        finally:
            process.kill()
        assert code in (None, process.returncode), f"exit {process.returncode}\n{stdout}\n{stderr}"
        return Ran(process.returncode, stdout, stderr)

    def env(self, added):
        # Without cached bytecode, every command would compile the whole package again.
        return {
            **os.environ,
            "PYTHONDONTWRITEBYTECODE": "",
            **{name: str(value) for name, value in (added or {}).items()},
        }

    def start(self, *args, env=None, cwd=None):
        return subprocess.Popen(
            [sys.executable, "-m", "dsheval", *map(str, args)],
            cwd=cwd or self.cwd,
            env=self.env(env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
