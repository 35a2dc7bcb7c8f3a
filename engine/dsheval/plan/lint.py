"""Checks of what a valid spec would measure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from dsheval.errors import BadInput, Problem
from dsheval.paths import SPECS
from dsheval.scoring import answers
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.limits import MOST_PROBLEMS
from dsheval.spec.model import Model
from dsheval.spec.project import Project
from dsheval.spec.run import Run
from dsheval.spec.setup import Setup
from dsheval.spec.task import Expect, Step, Task
from dsheval.text import one_line

_GIVEN_AWAY = "questions hold their answer"
_MOST_WARNINGS = 10  # of each kind


@dataclass(frozen=True)
class _Finding:
    rule: str
    message: str
    path: tuple[str | int, ...] = ("id",)
    error: bool = False


@dataclass
class _Report:
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


def lint(project: Project) -> tuple[tuple[Problem, ...], tuple[Problem, ...]]:
    """The errors and the warnings, those of loading included."""
    report = _Report()
    setups = [project.setup_of(document) for document in project.documents if isinstance(document, Run)]
    by_benchmark = {id(setup.benchmark): setup for setup in reversed(setups)}
    for document in project.documents:
        if isinstance(document, Benchmark) and id(document) not in by_benchmark:
            by_benchmark[id(document)] = project.setup_of(Run(name="lint.only", benchmark=document.name))
        elif isinstance(document, Model) and _key_in_clear(document):
            message = "the key would cross the network unencrypted; use an https address"
            report.warnings.append(Problem(message, project.place(document, "baseUrl")))
    for setup in setups:
        report.warnings.extend(Problem(text, project.place(setup.run, *path)) for path, text in _run_warnings(setup))
    for setup in by_benchmark.values():
        # The shipped benchmarks are checked by the test suite, and a data set is not fetched to validate.
        shipped = project.place(setup.benchmark).file.is_relative_to(SPECS)
        if not setup.benchmark.dataset and (not shipped or setup.benchmark in project.documents):
            _lint_tasks(project, setup, report)
    return tuple(dict.fromkeys(report.errors)), tuple(dict.fromkeys([*project.warnings, *report.warnings]))


def _key_in_clear(model: Model) -> bool:
    address = urlsplit(model.base_url)
    if not model.api_key_env or address.scheme != "http":
        return False
    try:
        return not ip_address(address.hostname or "").is_loopback
    except ValueError:
        return address.hostname != "localhost"


def _run_warnings(setup: Setup) -> Iterator[tuple[tuple[str | int, ...], str]]:
    expects = (step.expect for task in setup.benchmark.tasks for step in task.steps)
    if not setup.judge and any(expect and expect.judge for expect in expects):
        yield ("benchmark",), "some tasks have a `judge` rubric and the Run has no `judge`, so they will stay unjudged"
    for plugin in setup.plugins:
        if plugin.source.unpinned:
            named = setup.run.plugins
            path = ("plugins", named.index(plugin.name)) if plugin.name in named else ("pluginsFrom",)
            yield path, f"`{plugin.name}` has no pinned source and cannot run; define it again with one"


def _lint_tasks(project: Project, setup: Setup, report: _Report) -> None:
    from dsheval.protocols import protocol_named

    benchmark = setup.benchmark
    try:
        tasks = protocol_named(benchmark.protocol).tasks(setup, None).tasks
    except BadInput as error:
        report.errors.extend(Problem(p.message, p.place or project.place(benchmark, "name")) for p in error.problems)
        return
    indexes = {task.id: index for index, task in enumerate(benchmark.tasks)}
    counts: dict[str, int] = {}
    for task in tasks:
        for finding in _task_findings(task, benchmark.protocol, counts.get(_GIVEN_AWAY, 0) < _MOST_WARNINGS):
            counts[finding.rule] = counts.get(finding.rule, 0) + 1
            if finding.error or counts[finding.rule] <= _MOST_WARNINGS:
                path = ("tasks", indexes[task.id], *finding.path) if task.id in indexes else ("name",)
                problem = Problem(f"task `{one_line(task.id)}`: {finding.message}", project.place(benchmark, *path))
                (report.errors if finding.error else report.warnings).append(problem)
        if len(report.errors) >= MOST_PROBLEMS:
            report.errors.append(Problem("too many errors; the other tasks were not checked"))
            return
    for rule, count in counts.items():
        if rule and count > _MOST_WARNINGS:
            report.warnings.append(Problem(f"{count - _MOST_WARNINGS:,} more {rule}", project.place(benchmark, "name")))


def _task_findings(task: Task, protocol: str, shown: bool) -> Iterator[_Finding]:
    asks = [(index, step.ask, step.expect) for index, step in enumerate(task.steps) if step.ask and step.expect]
    for index, question, expect in asks:
        if fault := _own_answer_fault(expect, question):
            yield _Finding("", fault, ("steps", index, "expect"), error=True)
        if given := _given_away(expect, question, answers.mentions if shown else _has_word):
            message = f"the question holds its answer `{one_line(given)}`, so a model can find it there; reword it"
            yield _Finding(_GIVEN_AWAY, message, ("steps", index, "ask"))
    if asks and all(_blank_passes(expect) for _, _, expect in asks):
        message = "a blank reply meets every check, so nothing is measured; add `answers`, `all` or `abstain: true`"
        yield _Finding("", message, ("steps", asks[0][0], "expect"), error=True)
    if protocol == "memory" and asks and (doubt := _needs_no_memory(task.steps)):
        yield _Finding("tasks do not test memory", doubt)


def _own_answer_fault(expect: Expect, question: str) -> str | None:
    """A reply made of what is expected must pass. A regex need fit only one of the accepted answers."""
    if not (expect.all or expect.none or expect.abstain or expect.regex):
        return None  # A reply that equals an accepted answer passes, so a big file of them costs nothing here.
    cores = expect.answers or (("I do not know",) if expect.abstain else ("",) if expect.all else ())
    unmatched = 0
    for core in cores:
        reply = " ".join(filter(None, (core, *expect.all)))
        failed = [c for c in answers.check(expect, reply, question=question) if c.held is False]
        if other := next((check for check in failed if check.name != "regex"), None):
            return f"the expected answer `{one_line(reply)}` fails its own `{other.name}` check: {other.detail}"
        unmatched += bool(failed)
    if expect.answers and unmatched == len(cores):
        return "no accepted answer matches its own `regex`; mend one of them, or keep only the regex"
    return None


def _given_away(expect: Expect, question: str, mentions: Callable[[str, str], bool]) -> str | None:
    def holds(term: str) -> bool:
        # The first test spares most questions the scorer, which is a hundred times as slow.
        return term.casefold() in question.casefold() and mentions(question, term)

    if expect.all and not expect.answers:
        return ", ".join(expect.all) if all(map(holds, expect.all)) else None
    return next(filter(holds, expect.answers), None)


def _has_word(text: str, term: str) -> bool:
    """Near enough for counting the warnings that are not shown."""
    before, _, after = text.casefold().rpartition(term.casefold())
    return not any(edge.isascii() and edge.isalnum() for edge in before[-1:] + after[:1])


def _blank_passes(expect: Expect) -> bool:
    if expect.answers or not expect.stated().keys() <= {"none", "regex"}:
        return False
    return expect.regex is None or all(check.held for check in answers.check(Expect(regex=expect.regex), ""))


def _needs_no_memory(steps: tuple[Step, ...]) -> str | None:
    if any(step.barrier for step in steps):
        return None
    if any(step.say for step in steps):
        return "no barrier stands between `say` and `ask`, so it passes with no plugin; add `- barrier: restart`"
    if not any(step.expect and step.expect.abstain for step in steps):
        return "nothing is said before the question, so no plugin can help; add `say`, or use `protocol: chat`"
    return None
