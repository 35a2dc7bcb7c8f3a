"""Checks of the packed files: the byte gate and hygiene."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from dsheval.spec.conformance import Package
from dsheval.verify.candidate import Candidate
from dsheval.verify.findings import MOST_LINES, Finding, counted, differences, judged, some

_PRIVATE_FILE = re.compile(r"\.env(\.(?!(example|sample|template)$).*)?|\.npmrc|\.credentials\.yaml|id_(rsa|ed25519)")
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\[rn]){1,8}[A-Za-z0-9+/]{40}")
# A path in a person's home folder, as bundlers write into comments, source maps and hashed class names.
_HOME_PATH = re.compile(rb"(?:/home/|/Users/|:\\{1,2}Users\\{1,2})([\w.-]{1,64})[/\\]{1,2}[\w.-]{1,64}[/\\]")
_URL_BEFORE = re.compile(rb"[\w.}-]$(?<!\.\.)")
_STAND_INS = {b"you", b"me", b"user", b"username", b"name", b"example", b"alice", b"bob", b"foo", b"web_user", b"..."}
_MACHINES = {b"runner", b"runneradmin", b"circleci", b"travis", b"jenkins", b"gitlab-runner", b"node", b"linuxbrew"}
_PROSE = (".md", ".markdown", ".txt", ".rst")
_TAG_OPTION = re.compile(r"\bpublish\b[^&|;]{0,200}?--tag[ =]([\w.-]+)")


def is_private(name: str) -> bool:
    return bool(_PRIVATE_FILE.fullmatch(PurePosixPath(name).name))


def check_bytes(
    candidate: Candidate,
    expected: Package,
    tree: Mapping[str, str] | None,
    listed: Sequence[str] | None,
    withheld: Sequence[str],
) -> Finding:
    """`tree` has the digest of each file of the work tree, and `listed` is what `npm pack` takes from it."""
    problems, held = list(candidate.flaws), ["with no link or stray path"]
    empty = [name for name, data in candidate.files.items() if not data]
    hollow = [f"empty: {some(empty)}"] if empty else []
    if expected.files:
        problems += differences([*candidate.files, *withheld], expected.files, "in the tarball") + hollow
        held.append("as the spec lists them")
    if listed is not None:
        problems += differences(candidate.files, listed, "against what `npm pack` takes from the work tree")
    if tree is not None:
        changed = [name for name, digest in candidate.digests.items() if tree.get(name) != digest]
        problems += [f"not as in the work tree: {some(changed)}"] if changed else []
        held.append("equal to the work tree")
    summary = ", ".join([counted(len(candidate.files), "file"), *held])
    return judged("bytes", problems, summary, warnings=() if expected.files else hollow)


def check_hygiene(candidate: Candidate, expected: Package, withheld: Sequence[str]) -> Finding:
    """`withheld` are files that `npm publish` would pack, but that dsheval keeps out of every sandbox."""
    problems = [problem for name, data in candidate.files.items() for problem in _leaks(name, data, expected.forbid)]
    scripts = " ; ".join(map(str, candidate.table("scripts").values()))
    tags = set(_TAG_OPTION.findall(scripts)) or {candidate.text("publishConfig", "tag")} - {""}
    problems += [f"npm would pack {name}, and such a file holds secrets" for name in withheld if is_private(name)]
    others = [name for name in withheld if not is_private(name)]
    warnings = [f"npm would also pack {some(others)}, which was left out here; list the `files`"] if others else []
    for personal, path in (found for name, data in candidate.files.items() for found in _home_paths(name, data)):
        (problems if personal else warnings).append(path)
    if expected.tag and expected.tag not in (tags or {"latest"}):
        problems.append(f"it would be published with the tag {some(tags) or 'latest'}, and not {expected.tag}")
    elif "-" in candidate.version.partition("+")[0]:
        if tags == {"latest"}:
            problems.append("it is a prerelease, but would be published with the tag latest")
        elif not tags:
            warnings.append("it is a prerelease with no publishConfig.tag; publish it with --tag, or it takes latest")
    return judged("hygiene", problems, "no personal path, key or private file is packed", warnings=warnings)


def _leaks(name: str, data: bytes, forbidden: Sequence[str]) -> Iterator[str]:
    if is_private(name):
        yield f"{name} is packed, and such a file holds secrets"
    if _PRIVATE_KEY.search(data):
        yield f"{name} holds a private key"
    yield from (f"{name} holds the forbidden text {text}" for text in forbidden if text.encode() in data)


def _home_paths(name: str, data: bytes) -> Iterator[tuple[bool, str]]:
    """The first path in each home folder, and whether that is a person's. Documents may give such paths as examples."""
    if name.lower().endswith(_PROSE) or not (b"/home/" in data or b"Users" in data):
        return
    seen = set(_STAND_INS)
    for match in _HOME_PATH.finditer(data):
        account, before = match[1].lower(), data[max(match.start() - 2, 0) : match.start()]
        if account not in seen and (match[0].startswith(b":") or not _URL_BEFORE.search(before)):
            seen.add(account)
            line, personal = data.count(b"\n", 0, match.start()) + 1, account not in _MACHINES
            whose = "someone's home folder" if personal else "a build machine"
            yield personal, f"{name}:{line} holds a path of {whose}: {match[0].decode().lstrip(':')}"
            if len(seen) > len(_STAND_INS) + MOST_LINES:
                return
