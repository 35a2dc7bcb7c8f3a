"""promptfoo and Inspect AI at pinned versions, installed once outside the checkout. Run it to install them ahead."""

import asyncio
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from dsheval.paths import cache_dir

INSPECT = ("inspect-ai==0.3.299", "openai==3.77.0")
PROMPTFOO = "promptfoo@0.126.0"
NODE = "nodejs >=22.22,<23"
_OFF = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "REDTEAM_REMOTE_GENERATION")


@dataclass(frozen=True)
class Peers:
    folder: Path

    @property
    def inspect(self) -> Path:
        return self.folder / "inspect" / "bin" / "inspect"

    @property
    def promptfoo(self) -> Path:
        return self.folder / "promptfoo" / "node_modules" / ".bin" / "promptfoo"

    def environment(self, home: Path) -> dict[str, str]:
        """Built from nothing, with telemetry off."""
        home.mkdir(exist_ok=True)
        return {
            "PATH": f"{self.folder}/node/bin:/usr/bin:/bin",
            "HOME": str(home),
            "DO_NOT_TRACK": "1",
            **{f"PROMPTFOO_DISABLE_{name}": "1" for name in _OFF},
        }


def default_folder() -> Path:
    return Path(os.environ.get("DSHEVAL_PEERS") or cache_dir().with_name("dsheval-peers"))


def install(folder: Path) -> None:
    marker, pins = folder / "installed", " ".join((*INSPECT, PROMPTFOO, NODE))
    with FileLock(folder / "installing"):
        if not marker.exists() or marker.read_text() != pins:
            _install(folder)
            marker.write_text(pins)


def _install(folder: Path) -> None:
    print(f"Installing the peers into {folder}", file=sys.stderr)
    asyncio.run(_install_node(folder / "node"))
    npm = ("npm", "install", "--prefix", folder / "promptfoo", "--ignore-scripts", "--no-audit", "--no-fund")
    environment = os.environ | {"PATH": f"{folder}/node/bin:{os.environ['PATH']}"}
    for command in (
        (sys.executable, "-m", "venv", folder / "inspect"),
        (folder / "inspect" / "bin" / "python", "-m", "pip", "install", "--quiet", *INSPECT),
        (*npm, "--loglevel=error", PROMPTFOO),
    ):
        subprocess.run(command, env=environment, stdout=sys.stderr, check=True)


async def _install_node(prefix: Path) -> None:
    import rattler

    records = await rattler.solve(["conda-forge"], [NODE], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    install(default_folder())
