"""Checks of package.json against what is packed."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from dsheval.sources.manifest import INSTALL_SCRIPTS
from dsheval.sources.semver import satisfies
from dsheval.spec.conformance import Package
from dsheval.spec.yaml import YamlError, read_foreign
from dsheval.verify.candidate import Candidate
from dsheval.verify.findings import Finding, judged

_NAME = re.compile(r"(@[\w~-][\w.~-]*/)?[A-Za-z0-9~-][\w.~-]*", re.ASCII)
_VERSION = re.compile(r"(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[\da-zA-Z.-]+)?(\+[\da-zA-Z.-]+)?", re.ASCII)
# Node and TypeScript complete a `main` or `types` path, but never an `exports` target.
_COMPLETIONS = {"main": ("", ".js", ".json", ".node", "/index.js"), "types": ("", ".d.ts", "/index.d.ts")}
_MOST_PATCH_BYTES = 1 << 20


def is_named(candidate: Candidate) -> bool:
    return bool(_NAME.fullmatch(candidate.name) and _VERSION.fullmatch(candidate.version))


def check_identity(candidate: Candidate, expected: Package) -> Finding:
    fields = (
        ("name", candidate.name, expected.name, _NAME),
        ("version", candidate.version, expected.version, _VERSION),
    )
    problems = []
    for key, found, wanted, form in fields:
        if not form.fullmatch(found):
            problems.append(f"package.json gives no {key} that npm would take" + f": {found}" * bool(found))
        elif wanted and found != wanted:
            problems.append(f"the {key} is {found}, and not {wanted}")
    return judged("identity", problems, f"{candidate.name}@{candidate.version}")


def check_manifest(candidate: Candidate, nodes: Mapping[str, str]) -> Finding:
    """`nodes` gives the Node version inside each Host that was booted."""
    if isinstance(candidate.parsed, str):
        return judged("manifest", [candidate.parsed], "")
    problems = [*_patch_problems(candidate), *_target_problems(candidate), *_engine_problems(candidate, nodes)]
    if candidate.field("dsh", "client") is not None and "./client" not in candidate.table("exports"):
        problems.append("dsh.client is set, but there is no ./client export")
    scripts = candidate.table("scripts")
    warnings = [f"it has an install script, {name}: {scripts[name]}" for name in INSTALL_SCRIPTS if name in scripts]
    if candidate.text("engines", "node") and not nodes:
        warnings.append("engines.node was not compared, as no Host was booted")
    return judged("manifest", problems, "its patch and every entry point are packed", warnings=warnings)


def patch_files(candidate: Candidate) -> list[str]:
    declared = candidate.field("dsh", "bundle", "patch")
    names = declared if isinstance(declared, list) else [declared]
    return [posixpath.normpath(name) for name in names if isinstance(name, str)]


def _patch_problems(candidate: Candidate) -> Iterator[str]:
    if not (names := patch_files(candidate)):
        yield "package.json has no dsh.bundle.patch, so DSH would install it and load nothing"
    for name in names:
        if name not in candidate.files:
            yield f"dsh.bundle.patch names {name}, which is not packed"
        elif len(candidate.files[name]) > _MOST_PATCH_BYTES:
            yield f"{name} is larger than {_MOST_PATCH_BYTES >> 20} MiB"
        else:
            try:
                rows = read_foreign(candidate.files[name].decode("utf-8-sig"))
            except (YamlError, UnicodeDecodeError) as error:
                yield f"{name} cannot be read: {error}"
                continue
            if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
                yield f"{name} is not a list of rows"


def _target_problems(candidate: Candidate) -> Iterator[str]:
    for key, endings in _COMPLETIONS.items():
        target = candidate.text(key)
        if target and not any(posixpath.normpath(target + ending) in candidate.files for ending in endings):
            yield f"{key} names {target}, which is not packed"
    for key in ("exports", "bin"):
        for target in dict.fromkeys(_leaves(candidate.field(key))):
            if not _packed(target, candidate):
                yield f"{key} names {target}, which is not packed"


def _packed(target: str, candidate: Candidate) -> bool:
    start, star, rest = posixpath.normpath(target + "*" * target.endswith("/")).partition("*")
    if not star:
        return start in candidate.files
    return any(name.startswith(start) and name.endswith(rest.rpartition("*")[2]) for name in candidate.files)


def _leaves(value: Any) -> Iterator[str]:
    pending = [value]
    for item in pending:
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item


def _engine_problems(candidate: Candidate, nodes: Mapping[str, str]) -> Iterator[str]:
    wanted = candidate.text("engines", "node")
    try:
        for host, version in nodes.items():
            if not satisfies(version, wanted, prerelease=True):
                yield f"engines.node is {wanted}, but {host} runs on Node {version}"
    except ValueError:
        yield f"engines.node is not a version range: {wanted}"
