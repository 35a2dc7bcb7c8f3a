"""A memory round with a model that takes 4 s a call, under bubblewrap, against the original's procedure.

Unless `--full` is given, that procedure plays every seventh question; the time of its seed turns is scaled by their
number, and the rest by the number of questions. The job's floor is the larger of two times: the CPU of its DSH
processes, taken from a minimal script, over the cores; and its longest trial. Turn times at the default `--jobs` are
compared with those of the same tasks at `--jobs 1`.
"""

from collections.abc import Iterator

from benchmarks import stand_in, workload
from benchmarks.bench import Bench
from benchmarks.original import Original
from benchmarks.table import Finding, amount, faster, within
from benchmarks.workload import Script, key_of, spent
from dsheval.run.job import cores

CALL_SECONDS = 4
EVERY = 7
SERIAL_TASKS = 2


def prepare(bench: Bench) -> None:
    workload.prepare(bench, "bwrap")


def measure(bench: Bench) -> Iterator[Finding]:
    script, delay = Script(bench), 0.6 if bench.quick else CALL_SECONDS
    tasks = list(dict.fromkeys(trial.task for trial in script.trials))
    chosen = tasks if bench.full else tasks[::EVERY]
    sample = [trial for trial in script.trials if trial.task in chosen]
    with stand_in.serving("memory", delay):
        ours = workload.apply(bench, "default-jobs")
        serial = workload.apply(bench, "one-job", "--jobs", 1, "--task", ",".join(chosen[:SERIAL_TASKS]))
        original, whole = Original(script).play(sample)
    with stand_in.serving("memory"):
        lean = script.play(sample, kit=True, jobs=cores())
    for name, leg in (("--jobs 1", serial), ("the original's procedure", original), ("the minimal script", lean)):
        leg.agrees_with(ours, name)

    boots = len({segment for trial in sample for segment in trial.segments})
    cpu = lean.cpu / boots * len(script.plays) / cores()
    most_calls = max(spent([row], [key_of(row)], "model_calls") for row in ours.rows)
    chain = most_calls * delay + 2 * lean.seconds * cores() / boots
    segments = {segment for trial in script.trials if key_of(trial) in serial.answers for segment in trial.segments}
    turns = sum(len(script.texts(segment)) for segment in segments)
    parallel, alone = (spent(leg.rows, serial.answers, "seconds") / turns for leg in (ours, serial))

    work = f"locomo-20, {len(script.trials)} trials, {delay:g} s a call"
    yield faster(work, ours.seconds, "the original's procedure" + " (scaled)" * (chosen != tasks), whole, 10)
    yield within("The same", ours.seconds, "the floor of the job", max(cpu, chain))
    yield within(f"Its mean turn at the default `--jobs` ({script.jobs})", parallel, "`--jobs 1`", alone, 1.1)
    yield (
        f"`round`: dsheval made {len(script.plays)} boots and {ours.calls} model calls. The original's procedure "
        f"played {len(chosen)} of {len(tasks)} questions in {amount(original.seconds, 's')}"
        f"{', scaled to all by the number of turns' * (chosen != tasks)}. The floor is the larger of DSH's CPU over "
        f"the cores ({amount(cpu, 's')}) and the longest trial ({amount(chain, 's')}). "
        f"Turn times are the mean of {turns} turns."
    )
