"""Model calls for 100 questions on one whole LoCoMo conversation, against ingesting it again for each.

The Run has C0 and dsh-mnemon on the guided track. The stand-in counts the calls. The other leg is the same Run with one
question and no records to reuse, times the number of questions.
"""

from collections.abc import Iterator

from benchmarks import stand_in, workload
from benchmarks.bench import Bench, same
from benchmarks.table import Finding, faster
from benchmarks.workload import SPEC

CONVERSATION = "conv-26"


def _questions(bench: Bench) -> int:
    return 2 if bench.quick else 100


def prepare(bench: Bench) -> None:
    chosen = {"conversations": [CONVERSATION], "sample": _questions(bench), "tracks": ["guided"]}
    bench.write(SPEC, stand_in.run_spec(benchmark="locomo-full", plugins=[stand_in.PLUGIN], **chosen))
    bench.apply(SPEC, "prepared", "--admit-only", "--sandbox", "bwrap")


def measure(bench: Bench) -> Iterator[Finding]:
    count = _questions(bench)
    with stand_in.serving("memory"):
        shared = workload.apply(bench, "shared")
        alone = workload.apply(bench, "alone", "--task", shared.rows[-1]["task"])
    same("trials", len(shared.rows), count * len(alone.rows))
    alone.agrees_with(shared, "one question alone")
    work = f"One LoCoMo conversation, {count} questions, 2 conditions"
    yield faster(
        work, shared.calls, f"ingesting it for each ({alone.calls} x {count})", alone.calls * count, 15, "calls"
    )
