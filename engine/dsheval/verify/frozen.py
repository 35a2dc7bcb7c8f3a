"""Frozen candidates: a tarball, and its digests in a file beside it. A version is frozen once."""

import os
import tempfile
from pathlib import Path

from pydantic import ValidationError

from dsheval.errors import BadInput, Place, Problem
from dsheval.records.base import Record
from dsheval.spec.conformance import Package
from dsheval.verify.candidate import Candidate
from dsheval.verify.findings import Finding, counted, judged, needless, some


class Identity(Record):
    format: int = 1
    name: str
    version: str
    sha256: str
    files: dict[str, str]


def tarball_in(folder: Path, candidate: Candidate) -> Path:
    """Named as `npm pack` names it."""
    return folder / f"{candidate.name.removeprefix('@')}-{candidate.version}.tgz".replace("/", "-")


def identity_of(tarball: Path) -> Path:
    return tarball.with_name(tarball.name + ".identity.json")


def freeze(candidate: Candidate, folder: Path) -> Path:
    tarball = tarball_in(folder, candidate)
    identity = Identity(
        name=candidate.name, version=candidate.version, sha256=candidate.sha256, files=candidate.digests
    )
    folder.mkdir(parents=True, exist_ok=True)
    _write_once(tarball, candidate.path.read_bytes())
    if not identity_of(tarball).exists():
        _write_once(identity_of(tarball), identity.model_dump_json(indent=2).encode() + b"\n")
    return tarball


def _write_once(path: Path, data: bytes) -> None:
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part") as part:
        part.write(data)
        part.flush()
        os.fchmod(part.fileno(), 0o444)
        os.fsync(part.fileno())
        try:
            os.link(part.name, path)
        except FileExistsError:
            if path.read_bytes() != data:
                raise BadInput(Problem("this file holds other bytes, and is never replaced", Place(path))) from None


def check_frozen(candidate: Candidate, expected: Package, tarball: Path | None) -> Finding:
    """`tarball` is where this version is frozen, if it is."""
    problems = _changes(candidate, expected.sha256, expected.digests, "the spec")
    digests = len(expected.digests) + bool(expected.sha256)
    if tarball:
        identity = _read(identity_of(tarball))
        changes = _changes(candidate, identity.sha256, identity.files, identity_of(tarball).name)
        advice = f"{identity.name}@{identity.version} is frozen with other bytes; give these a new version"
        problems += [advice, *changes] if changes else []
        digests += len(identity.files) + 1
    if not digests:
        return needless("frozen", "this version is not frozen, and no digest is given")
    return judged("frozen", problems, f"it matches {counted(digests, 'frozen digest')}")


def _read(path: Path) -> Identity:
    try:
        return Identity.model_validate_json(path.read_bytes())
    except ValidationError:
        raise BadInput(Problem("this is not the identity file that --freeze wrote; restore it", Place(path))) from None


def _changes(candidate: Candidate, sha256: str | None, digests: dict[str, str], origin: str) -> list[str]:
    changed = [name for name, digest in digests.items() if candidate.digests.get(name) != digest]
    problems = [f"missing, or not as in {origin}: {some(changed)}"] if changed else []
    if sha256 and sha256 != candidate.sha256:
        problems.append(f"the tarball's SHA-256 is {candidate.sha256}, and {origin} has {sha256}")
    return problems
