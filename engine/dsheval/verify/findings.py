"""The checks, and what each of them found."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from dsheval.errors import BadInput
from dsheval.records.base import Record
from dsheval.text import one_line

Status = Literal["PASS", "PARTIAL_PASS", "FAIL", "NOT_RUN", "INFRA_ERROR"]
Layer = Literal["package", "build", "runtime", "agent trial", "rig"]
MOST_LINES = 20
_GRAVITY: tuple[Status, ...] = ("FAIL", "INFRA_ERROR", "PARTIAL_PASS", "PASS", "NOT_RUN")


class Check(NamedTuple):
    layer: Layer
    claim: str


CHECKS = {
    "identity": Check("package", "the name and version are the expected ones"),
    "manifest": Check("package", "package.json names only what is packed"),
    "peers": Check("package", "the peer ranges admit a Host"),
    "bytes": Check("package", "the tarball holds the right files"),
    "frozen": Check("package", "the bytes are the frozen ones"),
    "hygiene": Check("package", "nothing private is packed"),
    "build": Check("build", "the source builds from its lock file"),
    "determinism": Check("build", "builds in two folders give the same bytes"),
    "lifecycle": Check("runtime", "it installs, boots and can be removed"),
    "tools": Check("runtime", "it has the expected tools"),
    "calls": Check("runtime", "its tools give the expected results"),
    "arguments": Check("runtime", "bad arguments leave DSH running"),
    "coexistence": Check("runtime", "it works beside a rival"),
    "isolation": Check("runtime", "sessions are kept apart"),
    "persistence": Check("runtime", "state survives a restart, and damage is contained"),
    "bounds": Check("runtime", "output is capped, and secrets stay off the disk"),
    "cleanup": Check("runtime", "nothing is left behind"),
    "client": Check("runtime", "its client UI loads without errors"),
    "trial": Check("agent trial", "an agent succeeds with it"),
    "control": Check("rig", "DSH works without the plugin"),
}
RUNTIME = tuple(name for name, check in CHECKS.items() if check.layer == "runtime")


class Finding(Record):
    """One check, on one Host where that matters. Its text may quote the plugin, and is kept to short lines."""

    check: str
    layer: Layer
    host: str | None = None
    status: Status
    summary: str
    details: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    required: bool = True
    """False if there was nothing to check, so that leaving it out does not qualify a pass."""


class Findings(Record):
    findings: tuple[Finding, ...] = ()


def select(only: Sequence[str], skip: Sequence[str]) -> frozenset[str]:
    """The checks that these names of checks and layers leave."""
    checks = {name: check for name, check in CHECKS.items() if check.layer != "rig"}
    known = [*checks, "package", "runtime"]
    if strange := [name for name in (*only, *skip) if name not in known]:
        raise BadInput(f"there is no check named {one_line(strange[0])}; the names are {', '.join(known)}")

    def among(names: Sequence[str]) -> set[str]:
        return {
            name for name, check in checks.items() if name in names or (check.layer in names and check.layer != "build")
        }

    if not (chosen := (among(only) or checks.keys()) - among(skip)):
        raise BadInput("--check and --skip leave no check to run")
    return frozenset(chosen)


def finding(
    check: str,
    status: Status,
    summary: str,
    *,
    host: str | None = None,
    details: Sequence[str] = (),
    warnings: Sequence[str] = (),
    required: bool = True,
) -> Finding:
    return Finding(
        check=check,
        layer=CHECKS[check].layer,
        host=host,
        status=status,
        summary=one_line(summary, 600),
        details=_lines(details),
        warnings=_lines(warnings),
        required=required,
    )


def judged(
    check: str, problems: Sequence[str], held: str, *, host: str | None = None, warnings: Sequence[str] = ()
) -> Finding:
    """A failure for the first of the problems, or else a pass that says what held."""
    if problems:
        return finding(
            check, "FAIL", problems[0], host=host, details=list(dict.fromkeys(problems))[1:], warnings=warnings
        )
    return finding(check, "PASS", held, host=host, warnings=warnings)


def needless(check: str, why: str, host: str | None = None) -> Finding:
    return finding(check, "NOT_RUN", why, host=host, required=False)


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """The gravest finding of each check on each Host, in the order of the checks."""
    kept: dict[tuple[str, str | None], Finding] = {}
    for found in findings:
        old = kept.setdefault((found.check, found.host), found)
        grave = min(old, found, key=lambda candidate: _GRAVITY.index(candidate.status))
        kept[found.check, found.host] = grave.model_copy(update={"warnings": _lines(old.warnings + found.warnings)})
    order = list(CHECKS)
    return sorted(kept.values(), key=lambda found: (order.index(found.check), found.host or ""))


def some(names: Iterable[str], most: int = 8) -> str:
    ordered = sorted(names)
    rest = f" and {len(ordered) - most} more" if len(ordered) > most else ""
    return ", ".join(ordered[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def differences(found: Iterable[str], expected: Iterable[str], what: str) -> list[str]:
    have, want = set(found), set(expected)
    sides = (("missing", want - have), ("not expected", have - want))
    return [f"{what}, {side}: {some(names)}" for side, names in sides if names]


def _lines(lines: Sequence[str]) -> tuple[str, ...]:
    unique = list(dict.fromkeys(lines))
    rest = [f"and {len(unique) - MOST_LINES + 1} more"] if len(unique) > MOST_LINES else []
    return tuple(one_line(line, 600) for line in unique[: MOST_LINES - len(rest)] + rest)
