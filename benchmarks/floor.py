"""The memory round with an instant model: bubblewrap against the floor, and Docker against bubblewrap.

The floor is the same boots and turns from a minimal script (see bare.py), at the same parallelism. The strict floor
starts DSH with dsheval's start-up kit; the other starts it as it is shipped. Our time is the whole command's, with its
planning, admission, scoring and summary. Each leg runs once.
"""

from collections.abc import Iterator

from benchmarks import stand_in, workload
from benchmarks.bench import Bench, same
from benchmarks.table import Finding, within
from benchmarks.workload import Script
from dsheval_sandbox import probe


def prepare(bench: Bench) -> None:
    workload.prepare(bench, "bwrap", *([] if probe("docker") else ["docker"]))


def measure(bench: Bench) -> Iterator[Finding]:
    script, no_docker = Script(bench), probe("docker")
    with stand_in.serving("memory"):
        strict = script.play(script.trials, kit=True, jobs=script.jobs)
        ours = workload.apply(bench, "bwrap")
        docker = None if no_docker else workload.apply(bench, "docker", backend="docker")
        stock = script.play(script.trials, kit=False, jobs=script.jobs)
    for name, leg in (("the strict floor", strict), ("the stock floor", stock), ("Docker", docker or ours)):
        same(f"trials of {name}", len(leg.answers), len(ours.answers))
        leg.agrees_with(ours, name)
    work = f"locomo-20, {len(script.trials)} trials, instant model, bubblewrap"
    yield within(work, ours.seconds, "a minimal script with the same start-up kit", strict.seconds, 1.15)
    yield within("The same", ours.seconds, "a minimal script with DSH's stock start", stock.seconds)
    if docker:
        yield within("The same under Docker", docker.seconds, "bubblewrap", ours.seconds, 1.25)
    else:
        yield f"`floor`: Docker was not measured. {no_docker}"
    passed = sum(row["verdict"] == "pass" for row in ours.rows)
    yield (
        f"`floor`: each leg made {len(script.plays)} boots and {ours.calls} model calls, with up to {script.jobs} "
        f"processes, and gave the same answers, of which {passed} pass."
    )
