"""DSH, from its makers' wheel."""

import sys
import zipfile
from functools import partial
from pathlib import Path

from dsheval.errors import Fault
from dsheval.sources import archives, digests, programs
from dsheval.sources.depot import Depot
from dsheval.sources.entry import Entry, Package
from dsheval.sources.progress import Advance
from dsheval.sources.wants import ARM, Want

PROJECT = "deepseek-harness-runtime-bin"
_RUNTIME = "deepseek_harness_runtime/runtime/"
_TAG = f"manylinux_2_28_{'aarch64' if ARM else 'x86_64'}"


def resolve(want: Want, depot: Depot) -> Entry:
    from importlib.metadata import PathDistribution

    with depot.scratch() as scratch:
        file = _download(want.specs[0], depot, 0, scratch)
        package = Package(name=PROJECT, version=want.specs[0], digest=digests.measure(file), size=file.stat().st_size)
        file = depot.keep(file, package.download("host"), want.name)
    with zipfile.ZipFile(file) as wheel:
        info = next(path for path in zipfile.Path(wheel).iterdir() if path.name.endswith(".dist-info"))
        metadata = PathDistribution(info).metadata.json
    licence = str(metadata.get("license_expression") or metadata.get("license") or "").partition("\n")[0]
    return Entry(role="host", name=PROJECT, version=package.version, packages=(package.but(licence=licence),))


def get(want: Want, entry: Entry, depot: Depot) -> Path:
    return depot.tree(entry.digest, want.name, partial(_install, want, entry.packages[0], depot))


def _install(want: Want, package: Package, depot: Depot, tree: Path) -> None:
    download = partial(_download, want.specs[0], depot, package.size)
    file = depot.obtain(package.download("host"), f"{want.name} ({package.id})", download)
    with depot.task(f"Installing {want.name}"):
        archives.extract_zip(file, _RUNTIME, tree)


def _download(version: str, depot: Depot, size: int, scratch: Path) -> Path:
    options = ["--no-deps", "--only-binary=:all:", f"--platform={_TAG}", "--no-input", "--disable-pip-version-check"]
    command = [sys.executable, "-P", "-m", "pip", "download", *options, f"--dest={scratch}", f"{PROJECT}=={version}"]
    with depot.task(f"Fetching DSH {version}", size) as advance:
        done = programs.run("pip", [*command, "--progress-bar=raw"], on_line=_Meter(advance))
    wheels = list(scratch.glob("*.whl"))
    if done.code or not wheels:
        raise Fault(f"pip cannot fetch {PROJECT} {version}: {programs.complaint(done.stderr)}")
    return wheels[0]


class _Meter:
    """Reads pip's `Progress DONE of ALL` lines."""

    def __init__(self, advance: Advance) -> None:
        self._advance = advance
        self._done = 0

    def __call__(self, line: str) -> None:
        match line.split():
            case ["Progress", done, "of", _] if done.isdigit():
                self._advance(int(done) - self._done)
                self._done = int(done)
