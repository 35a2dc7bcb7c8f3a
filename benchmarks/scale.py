"""`plan` and an idle `apply` at 30,000 trials against 3,000, and every other command that reads a Run.

The records are real: those of a chat Run on the reference model, in which every fifth answer is wrong. `plan` is also
timed on locomo-full with eight conditions and two tracks, against a tenth of its questions. The commands with a goal
are medians of three; the others run once.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks import stand_in
from benchmarks.bench import Bench, Timed, interleaved, same, tell
from benchmarks.table import Figure, Finding, amount, markdown, within

GOAL_RATIO, GOAL_MEGABYTES = 11, 500
PLUGINS = ("dsh-mnemon", "dsh-mnemon-0.3.5", "dsh-memento", "dsh-noema", "dsh-memory-evolve", "graph-memory", "mnemon")
# In these, N stands for the size.
OTHERS = (
    "validate N.yaml",
    "status N.yaml --records N",
    "results N.yaml --records N",
    "results N.yaml --json --records N",
    "show N.yaml t1 --records N",
    *(
        f"report N.yaml --format {kind} --records N --out N-report.{kind}"
        for kind in ("html", "md", "csv", "json", "junit")
    ),
    "export N.yaml --records N --out N-site",
    "audit N.yaml",
    "score N.yaml --records N --answers N.jsonl",
)


def prepare(bench: Bench) -> None:
    data = bench.write("data.yaml", "kind: Run\nname: data\nbenchmark: locomo-full\nsample: 1\ntracks: [passive]\n")
    bench.apply(data, "prepared", "--admit-only", "--sandbox", "bwrap")


def measure(bench: Bench) -> Iterator[Finding]:
    sizes, rounds = ((10, 100), 1) if bench.quick else ((3000, 30_000), 3)
    table = {"the first `apply`": [_record(bench, size) for size in sizes]}
    for work, words in (("`plan`", "plan"), ("An idle `apply`", "apply")):
        legs = {str(size): partial(bench.dsheval, words, f"{size}.yaml", "--records", size) for size in sizes}
        yield from _growth(work, sizes, *interleaved(legs, rounds).values())
    yield from _locomo(bench, rounds)
    for words in OTHERS:
        name = words.replace(" N.yaml", "").partition(" --records")[0]
        table[f"`{name}`"] = [bench.dsheval(*words.replace("N", str(size)).split()) for size in sizes]
    cells = (
        [name, *(f"{amount(t.seconds, 's')}, {t.megabytes:,.0f} MB" for t in both)] for name, both in table.items()
    )
    yield markdown(("Command", *(f"{size:,} trials" for size in sizes)), cells)


def _growth(work: str, sizes: tuple[int, ...], small: Timed, large: Timed) -> Iterator[Figure]:
    yield within(f"{work} at {sizes[1]:,} trials", large.seconds, f"{sizes[0]:,} trials", small.seconds, GOAL_RATIO)
    memory = within("Its peak memory", large.megabytes, f"{sizes[0]:,} trials", small.megabytes, unit="MB")
    yield replace(memory, goal=f"under {GOAL_MEGABYTES} MB", met=large.megabytes < GOAL_MEGABYTES)


def _record(bench: Bench, size: int) -> Timed:
    tell(f"  recording {size:,} trials")
    tasks = (f"t{i},Crate {i} is at dock w{i}.,Where is crate {i}?,{'w' if i % 5 else 'x'}{i}\n" for i in range(size))
    bench.write(f"{size}.csv", "id,say,ask,answer\n" + "".join(tasks))
    bench.write(
        f"{size}.jsonl", "".join(json.dumps({"task": f"t{i}", "answer": f"At w{i}."}) + "\n" for i in range(size))
    )
    benchmark = f"kind: Benchmark\nname: crates\nprotocol: chat\ntasksFrom: {size}.csv\n"
    spec = bench.write(f"{size}.yaml", f"{benchmark}---\nkind: Run\nname: timed\nbenchmark: crates\n")
    timed = bench.apply(spec, str(size))
    verdicts = Counter(row["verdict"] for row in bench.rows(spec, str(size)))
    same("verdicts", verdicts, {"pass": size * 4 // 5, "fail": size // 5})
    bench.require_idle(spec, str(size))
    return timed


def _locomo(bench: Bench, rounds: int) -> Iterator[Figure]:
    def plan(name: str, **chosen: object) -> tuple[int, partial[Timed]]:
        spec = stand_in.run_spec(benchmark="locomo-full", plugins=PLUGINS, tracks=["passive", "guided"], **chosen)
        leg = partial(bench.dsheval, "plan", bench.write(name, spec))
        return json.loads(leg("--json").stdout)["trials"], leg

    trials, large = plan("locomo-all.yaml", **({"sample": 20} if bench.quick else {}))
    fewer, small = plan("locomo-tenth.yaml", sample=trials // (2 * (len(PLUGINS) + 1)) // 10)
    times = interleaved({"small": small, "large": large}, rounds)
    yield from _growth(f"`plan` of locomo-full, {len(PLUGINS) + 1} conditions,", (fewer, trials), *times.values())
