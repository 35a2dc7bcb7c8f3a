"""Commands that have next to nothing to do, on the quickstart, against the faster peer's `--version`.

After one discarded round the commands take turns; the figures are medians. Bytecode is cached, as after an install.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks import peers
from benchmarks.bench import Bench, interleaved
from benchmarks.table import Finding, faster

RUN = "quickstart"


def prepare(bench: Bench) -> None:
    peers.install(bench.peers)
    bench.apply(RUN, "records", "--sandbox", "bwrap")


def measure(bench: Bench) -> Iterator[Finding]:
    bench.require_idle(RUN, "records")
    installed = peers.Peers(bench.peers)
    environment = installed.environment(bench.folder / "home")
    programs = {"promptfoo": installed.promptfoo, "Inspect AI": installed.inspect}
    goals = {f"validate {RUN}": 3, f"plan {RUN}": 3, f"apply {RUN}": 3, "--help": 8}
    legs = {words: partial(bench.dsheval, *words.split()) for words in goals}
    legs |= {name: partial(bench.time, [program, "--version"], environment) for name, program in programs.items()}
    interleaved(legs, 1)
    times = interleaved(legs, 1 if bench.quick else 7)
    peer = min(programs, key=lambda name: times[name].seconds)
    for words, goal in goals.items():
        work = f"`{words}`" + ", with nothing to do" * words.startswith("apply")
        yield faster(work, times[words].seconds, f"{peer}'s `--version`", times[peer].seconds, goal)
