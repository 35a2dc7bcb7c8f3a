"""Which DSH versions a package declares."""

from collections.abc import Sequence
from dataclasses import dataclass

from dsheval.sources.inspect import is_dsh
from dsheval.sources.semver import satisfies
from dsheval.verify.candidate import Candidate
from dsheval.verify.findings import Finding, judged, some

_ENGINE = "engines.dsh"


@dataclass(frozen=True)
class Declaration:
    host: str
    version: str
    admits: dict[str, bool]  # by `peer range`
    loadable: bool  # by DSH's own rule, which takes any prerelease in a range, and engines.dsh before the peers

    @property
    def declared(self) -> bool:
        return all(self.admits.values())


def ranges(candidate: Candidate) -> dict[str, str]:
    """Cordis, Schemastery and React have versions of their own, and are left out."""
    peers = candidate.table("peerDependencies")
    found = {name: str(peers[name]) for name in peers if is_dsh(name)}
    return found | ({_ENGINE: engine} if (engine := candidate.text("engines", "dsh")) else {})


def declaration(candidate: Candidate, host: str, version: str) -> Declaration:
    wanted = ranges(candidate)
    admits = {f"{name} {text}": bool(_admits(version, text, name == _ENGINE)) for name, text in wanted.items()}
    deciding = [wanted[_ENGINE]] if _ENGINE in wanted else wanted.values()
    return Declaration(host, version, admits, all(_admits(version, text, True) for text in deciding))


def check_peers(candidate: Candidate, known: Sequence[Declaration], promised: Sequence[str]) -> Finding:
    """`known` covers every Host that dsheval has, and `promised` names those on which a spec says it works."""
    wanted = ranges(candidate)
    if not wanted:
        return judged("peers", [], "it names no DSH version, so every Host is tried")
    problems = [
        f"{name} has the range {text}, which npm cannot read"
        for name, text in wanted.items()
        if _admits("0.0.0", text, False) is None
    ]
    outside = [each for each in known if not each.declared]
    versions, spans = some(each.version for each in outside), some(set(wanted.values()), 3)
    if len(outside) == len(known):
        problems.append(f"it declares none of the Hosts: DSH {versions} all lie outside {spans}")
    for each in outside:
        refusing = [name for name, admitted in each.admits.items() if not admitted]
        if any(each.admits.values()):
            problems.append(f"its ranges disagree about DSH {each.version}, which is outside {some(refusing, 3)}")
        elif each.host in promised:
            problems.append(f"the spec names {each.host}, but DSH {each.version} is outside {spans}")
    warnings = [
        f"DSH's own rule admits {each.version}, so it is checked there, but npm admits a prerelease only if the range "
        f"names one of the same version; add `|| {each.version}`"
        for each in outside
        if each.loadable
    ]
    held = f"it declares DSH {some(each.version for each in known if each.declared)}"
    return judged("peers", problems, held + f"; {versions} is outside {spans}" * bool(outside), warnings=warnings)


def _admits(version: str, text: str, prerelease: bool) -> bool | None:
    try:
        return satisfies(version, text, prerelease=prerelease)
    except ValueError:
        return None
