"""From findings to verdicts. No layer stands in for another."""

from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from dsheval.errors import Exit
from dsheval.records.base import Record
from dsheval.verify.findings import CHECKS, RUNTIME, Finding, Layer, Status

FORMAT = 1
Verdict = Literal["PASS", "QUALIFIED_PARTIAL_PASS", "FAIL", "INCONCLUSIVE"]
Depth = Literal["not declared", "declared", "loaded", "lifecycle", "full runtime"]

PLUGIN_LAYERS: tuple[Layer, ...] = ("package", "build", "runtime")
NEVER_PROVEN = (
    "Other DSH versions, other systems and other processors.",
    "Working beside other plugins; one rival is one sample.",
    "Any model's success on any task, the correctness of what an agent does with it, or its rank among plugins.",
    "The stability of outside services, and behaviour over a long time.",
    "That its dependencies have no known vulnerability; no audit service was asked.",
    "That DSH's own `plugin add` command installs it; the profile was written from the locked packages.",
    "That these bytes were tagged, released or published under any npm tag.",
    "That it is harmless: a plugin runs inside DSH, and could detect or mislead these checks.",
)


class Release(Record):
    source: str
    name: str
    version: str
    sha256: str
    files: int
    size: int


class HostResult(Record):
    name: str
    version: str
    """As npm spells it."""
    declared: bool
    """Every DSH peer range admits it, by npm's rules."""
    ranges: dict[str, bool] = {}
    """Whether each `peer range` admits it."""
    depth: Depth = "not declared"
    app: str | None = None
    node: str | None = None
    observed: tuple[str, ...] = ()
    """What happened when it was loaded outside its declared range. No verdict rests on this."""
    tools: dict[str, tuple[str, ...]] = {}
    """The plugin's own tools: `global`, in a new `session`, and once `activated`."""

    def tool_names(self) -> tuple[str, ...]:
        return tuple(sorted({name for names in self.tools.values() for name in names}))


class Verification(Record):
    format: int = FORMAT
    verdict: Verdict
    layers: dict[Layer, Status]
    release: Release
    tools: tuple[str, ...]
    """The plugin's own tools on the default Host or, if that was not tried, on `tools_host`."""
    tools_host: str | None
    hosts: tuple[HostResult, ...]
    checks: tuple[Finding, ...]
    not_proven: tuple[str, ...]
    environment: dict[str, str]
    steps: dict[str, int]
    frozen: str | None = None
    """Where the candidate is frozen."""

    def exit_code(self) -> Exit:
        if any(found.status == "INFRA_ERROR" for found in self.checks):
            return Exit.UNDONE
        return Exit.FAILED if self.verdict == "FAIL" else Exit.DONE


def layer_verdicts(findings: Sequence[Finding]) -> dict[Layer, Status]:
    layers = {layer: _layer([found for found in findings if found.layer == layer]) for layer in get_args(Layer)}
    if any(found.status == "INFRA_ERROR" for found in findings):
        layers["rig"] = "FAIL"
    return layers


def _layer(findings: Sequence[Finding]) -> Status:
    statuses = {found.status for found in findings if found.required}
    if "FAIL" in statuses:
        return "FAIL"
    if statuses & {"PASS", "PARTIAL_PASS"}:
        return "PASS" if statuses == {"PASS"} else "PARTIAL_PASS"
    return "INFRA_ERROR" if "INFRA_ERROR" in statuses else "NOT_RUN"


def overall(findings: Sequence[Finding]) -> Verdict:
    if any(found.status == "FAIL" and found.layer in PLUGIN_LAYERS for found in findings):
        return "FAIL"
    if not any(found.status == "PASS" and found.layer == "runtime" for found in findings):
        return "INCONCLUSIVE"
    whole = all(found.status == "PASS" for found in findings if found.required)
    return "PASS" if whole else "QUALIFIED_PARTIAL_PASS"


def depth(host: HostResult, findings: Sequence[Finding]) -> Depth:
    """Full runtime takes direct calls too, which only a spec can give."""
    here = [found for found in findings if found.host == host.name and found.layer == "runtime"]
    statuses = {found.check: found.status for found in here}
    if statuses.get("lifecycle") == "PASS":
        whole = statuses.get("calls") == "PASS" and all(found.status == "PASS" for found in here if found.required)
        return "full runtime" if whole else "lifecycle"
    if "PASS" in statuses.values():
        return "loaded"
    return "declared" if host.declared else "not declared"


def not_proven(findings: Sequence[Finding], further: Iterable[str]) -> tuple[str, ...]:
    gaps: dict[tuple[str | None, str], list[str]] = {}
    for found in findings:
        if found.status in ("NOT_RUN", "INFRA_ERROR"):
            gaps.setdefault((found.host, found.summary), []).append(found.check)
    return (*(_gap(checks, host, why) for (host, why), checks in gaps.items()), *further, *NEVER_PROVEN)


def _gap(checks: Sequence[str], host: str | None, why: str) -> str:
    several = "Any runtime check" if set(checks) == set(RUNTIME) else f"The checks {', '.join(checks)}"
    what = f"That {CHECKS[checks[0]].claim}" if len(checks) == 1 else several
    return f"{what}{f' on {host}' if host else ''}: {why.rstrip('.')}."
