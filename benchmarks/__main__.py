"""Measure dsheval's speed ratios and print them as Markdown. Linux only; use a machine that is otherwise idle."""

import argparse
import compileall
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

import dsheval
import dsheval_sandbox
from benchmarks import offline, peers, table
from benchmarks.bench import Bench, tell

PARTS = ("round", "floor", "sharing", "chat", "startup", "gateway", "scale")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(PARTS)}; all by default")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--quick", action="store_true", help="tiny sizes, which show only that the benchmark works")
    size.add_argument("--full", action="store_true", help="play every question of the serial procedure")
    parser.add_argument("--peers", type=Path, default=peers.default_folder(), help="their folder, or DSHEVAL_PEERS")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder, in which to leave specs and records")
    parser.add_argument("--prepared", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.names) - set(PARTS):
        parser.error(f"no part is called {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}")
    if options.keep and options.keep.exists() and not options.prepared:
        parser.error(f"{options.keep} exists; name a new folder")

    def benches(folder: Path) -> dict[str, Bench]:
        folder, shared = folder.resolve(), (options.peers.resolve(), options.quick, options.full)
        return {name: Bench(folder / name, *shared) for name in options.names or PARTS}

    if options.prepared:
        return measure(benches(options.prepared), options.quick)
    with tempfile.TemporaryDirectory(prefix="dsheval-benchmarks-") as temporary:
        folder = options.keep or Path(temporary)
        prepare(benches(folder))
        again = [sys.executable, "-m", "benchmarks", *sys.argv[1:], "--prepared", folder]
        return subprocess.run(again, preexec_fn=offline.enter, check=False).returncode


def prepare(benches: dict[str, Bench]) -> None:
    """All that needs the network, and the bytecode that pip would have written. None of it is timed."""
    for folder in (*dsheval.__path__, *dsheval_sandbox.__path__, sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)
    for name, bench in benches.items():
        tell(f"preparing {name}")
        bench.folder.mkdir(parents=True)
        import_module(f"benchmarks.{name}").prepare(bench)


def measure(benches: dict[str, Bench], quick: bool) -> int:
    """A part that fails gives no figure, and the others still run."""
    offline.require()
    load, began = os.getloadavg()[0], time.monotonic()
    found: list[table.Finding] = []
    failed = False
    for name, bench in benches.items():
        tell(f"measuring {name}")
        try:
            found += list(import_module(f"benchmarks.{name}").measure(bench))
        except Exception as error:
            traceback.print_exc()
            found.append(f"`{name}` failed, so it has no figures: {str(error).partition(chr(10))[0] or repr(error)}")
            failed = True
    print(table.render(found, load, time.monotonic() - began, quick))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
