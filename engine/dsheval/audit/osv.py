"""Known vulnerabilities, from the OSV database."""

import asyncio
import os

import httpx
from pydantic import BaseModel

from dsheval.audit.findings import Component, Finding, Report
from dsheval.net.guard import Guard, Refused
from dsheval.text import one_line

SERVICE = "https://api.osv.dev"
SECONDS = 60
_BATCH = 1000
Query = tuple[str | None, str, str]


class _Vulnerability(BaseModel):
    id: str


class _Result(BaseModel):
    vulns: list[_Vulnerability] = []


class _Answer(BaseModel):
    results: list[_Result]


def with_vulnerabilities(report: Report) -> Report:
    """OSV has no data on conda-forge, and is not told of packages that came from no registry."""
    packages = [package for source in report.sources for package in source.packages]
    queries = list(dict.fromkeys(_query(package) for package in packages if package.ecosystem in ("npm", "PyPI")))
    try:
        known = dict(zip(queries, asyncio.run(_ask(queries)), strict=True))
    except (httpx.HTTPError, httpx.InvalidURL, Refused, TimeoutError) as error:
        return report.model_copy(update={"osv": f"not checked: OSV did not answer ({one_line(str(error), 100)})"})
    except ValueError:
        return report.model_copy(update={"osv": "not checked: OSV's answer could not be read"})

    def marked(source: Finding) -> Finding:
        packages = tuple(p.model_copy(update={"vulnerabilities": known.get(_query(p))}) for p in source.packages)
        return source.model_copy(update={"packages": packages})

    return report.model_copy(update={"osv": "checked", "sources": tuple(map(marked, report.sources))})


def _query(package: Component) -> Query:
    return package.ecosystem, package.name, package.version


async def _ask(queries: list[Query]) -> list[tuple[str, ...]]:
    own = os.environ.get("DSHEVAL_OSV_URL", "").rstrip("/")
    found = []
    async with asyncio.timeout(SECONDS), Guard([own] if own else []).client() as client:
        for start in range(0, len(queries), _BATCH):
            batch = [
                {"package": {"ecosystem": ecosystem, "name": name}, "version": version}
                for ecosystem, name, version in queries[start : start + _BATCH]
            ]
            response = await client.post(f"{own or SERVICE}/v1/querybatch", json={"queries": batch})
            if not response.is_success:
                raise httpx.HTTPError(f"HTTP {response.status_code}")
            found += [
                tuple(v.id for v in result.vulns) for result in _Answer.model_validate_json(response.content).results
            ]
    return found
