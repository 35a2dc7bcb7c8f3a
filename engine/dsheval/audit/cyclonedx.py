"""An audit as a CycloneDX 1.6 bill of materials. The same lock gives the same document."""

from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dsheval import __version__
from dsheval.audit.findings import Component, Finding, Report
from dsheval.sources import conda, digests

_ALGORITHMS = {"sha1": "SHA-1", "sha256": "SHA-256", "sha384": "SHA-384", "sha512": "SHA-512"}
_TYPES = {"root": "platform", "host": "application", "plugin": "application", "tool": "application", "data": "data"}


def bill_of_materials(report: Report) -> dict[str, Any]:
    components: dict[str, dict[str, Any]] = {}
    needs: dict[str, set[str]] = defaultdict(set)
    affected: dict[str, set[str]] = defaultdict(set)
    for source in report.sources:
        refs = {package.id: _ref(package) for package in source.packages}
        own = f"{source.role}:{source.name}"
        components[own] = _source(own, source)
        needs["spec"].add(own)
        needed = {need for package in source.packages for need in package.needs}
        needs[own] = {refs[p.id] for p in source.packages if p.source or p.id not in needed}
        for package in source.packages:
            components[_ref(package)] = _package(package, source.role)
            needs[_ref(package)] |= {refs[need] for need in package.needs if need in refs}
            for found in package.vulnerabilities or ():
                affected[found].add(_ref(package))
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "tools": {"components": [{"type": "application", "name": "dsheval", "version": __version__}]},
            "component": {"type": "application", "bom-ref": "spec", "name": Path(report.spec).name},
            "properties": _properties(audit=["passed" if report.ok else "failed"], osv=[report.osv]),
        },
        "components": list(components.values()),
        "dependencies": [{"ref": ref, "dependsOn": sorted(refs)} for ref, refs in needs.items()],
    } | _vulnerabilities(report, affected)


def _vulnerabilities(report: Report, affected: dict[str, set[str]]) -> dict[str, Any]:
    """An empty list would read as a clean bill."""
    if report.osv != "checked":
        return {}
    return {
        "vulnerabilities": [
            {"id": id, "source": {"name": "OSV"}, "affects": [{"ref": ref} for ref in sorted(refs)]}
            for id, refs in sorted(affected.items())
        ]
    }


def _properties(**values: list[str]) -> list[dict[str, str]]:
    return [{"name": f"dsheval:{name}", "value": text} for name, texts in values.items() for text in texts if text]


def _source(ref: str, source: Finding) -> dict[str, Any]:
    properties = _properties(role=[source.role], digest=[source.digest])
    return {
        "type": _TYPES[source.role],
        "bom-ref": ref,
        "name": source.name,
        "version": source.version[:1024],
        "properties": properties,
    }


def _ref(package: Component) -> str:
    return f"{package.id}#{digests.split(package.digest)[1][:16]}"


def _package(package: Component, role: str) -> dict[str, Any]:
    algorithm, value = digests.split(package.digest)
    scripts = [f"{event}: {command}" for event, command in package.scripts.items()]
    component: dict[str, Any] = {
        "type": "data" if role == "data" else "library",
        "bom-ref": _ref(package),
        "name": package.name,
        "version": package.version[:1024],
        "hashes": [{"alg": _ALGORITHMS[algorithm], "content": value}],
        "licenses": [{"license": {"name": package.licence}}] if package.licence else [],
        "properties": _properties(
            source=[package.source], diff=[*package.diffs], script=scripts, native=[*package.native]
        ),
    }
    if package.ecosystem:
        channel = f"?channel={conda.CHANNEL}" if package.ecosystem == "conda" else ""
        component["purl"] = f"pkg:{package.ecosystem.lower()}/{quote(package.name)}@{quote(package.version)}{channel}"
    return {key: value for key, value in component.items() if value}
