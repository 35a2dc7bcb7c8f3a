"""JUnit XML, as CI systems read it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from dsheval.text import one_line, printable

State = Literal["passed", "failed", "error", "skipped"]
_TAGS = {"failed": "failure", "error": "error", "skipped": "skipped"}


class Case(NamedTuple):
    name: str
    state: State
    message: str = ""
    detail: str = ""
    seconds: float = 0


def junit_xml(name: str, suites: Mapping[str, Sequence[Case]]) -> str:
    root = ElementTree.Element("testsuites", _totals(name, [case for cases in suites.values() for case in cases]))
    for title, cases in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(title, cases))
        for case in cases:
            names = {"classname": printable(title), "name": printable(case.name)}
            element = ElementTree.SubElement(suite, "testcase", names, time=f"{case.seconds:.3f}")
            if case.state != "passed":
                outcome = ElementTree.SubElement(element, _TAGS[case.state], message=one_line(case.message, 500))
                outcome.text = printable(case.detail)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _totals(name: str, cases: Sequence[Case]) -> dict[str, str]:
    states = Counter(case.state for case in cases)
    return {
        "name": printable(name),
        "tests": str(len(cases)),
        "failures": str(states["failed"]),
        "errors": str(states["error"]),
        "skipped": str(states["skipped"]),
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
