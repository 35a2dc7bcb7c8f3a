"""The site's files, drawn from public records."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dsheval.records.base import Record
from dsheval.report import data, html
from dsheval.report.evidence import gather
from dsheval.report.measured import Measured
from dsheval.report.page import ASSETS, SHELL, render_page
from dsheval.report.site.directory import Popularity, directory
from dsheval.report.site.public import PublicRecords

RECORDS = "data/{}.records.json"
SUMMARY = "data/{}.summary.json"
POPULARITY = "data/popularity.json"
_ASSETS = ("style.css", "report.css", SHELL, *html.SCRIPTS, "vendor/chart.LICENSE.md")


class FileDigest(Record):
    bytes: int
    sha256: str


def digest(content: bytes) -> FileDigest:
    return FileDigest(bytes=len(content), sha256=hashlib.sha256(content).hexdigest())


@dataclass(frozen=True)
class Published:
    """One run on the site."""

    slug: str
    records: PublicRecords
    run: Measured

    @property
    def page(self) -> str:
        return f"results-{self.slug}.html"


def published(runs: Sequence[PublicRecords]) -> list[Published]:
    """A page is named after its benchmark. Runs are never merged, so a second run of one gets a page of its own."""
    seen: Counter[str] = Counter()
    found = []
    for records in runs:
        name = records.manifest.benchmark.lower()
        seen[name] += 1
        slug = name if seen[name] == 1 else f"{name}~{seen[name]}"
        found.append(Published(slug, records, Measured(records.manifest, records.rows)))
    return found


def data_files(runs: Sequence[Published], popularity: Popularity | None) -> dict[str, bytes]:
    files = {POPULARITY: popularity.model_dump_json(indent=1)} if popularity else {}
    for one in runs:
        files[RECORDS.format(one.slug)] = one.records.model_dump_json(exclude_defaults=True)
        files[SUMMARY.format(one.slug)] = one.run.summary.model_dump_json(indent=1)
        files[f"data/{one.slug}.csv"] = data.as_csv(one.run, texts=False)
    return {name: text.encode() for name, text in files.items()}


def page_files(
    runs: Sequence[Published], popularity: Popularity | None, downloads: Mapping[str, FileDigest]
) -> dict[str, bytes]:
    plugins = directory({one.page: one.run for one in runs}, popularity)
    pages = {
        name: render_page(
            f"site-{name}", linked=True, here=name, bilingual=True, runs=runs, downloads=downloads, plugins=plugins
        )
        for name in ("index.html", "process.html", "methodology.html", "plugins.html", "downloads.html")
    }
    for one in runs:
        values = html.page_values(one.run, gather(one.run, None))
        pages[one.page] = render_page("site-results.html", scripts=html.SCRIPTS, linked=True, here="", **values)
    assets = {f"assets/{name}": (ASSETS / name).read_bytes() for name in _ASSETS}
    return {name: text.encode() for name, text in pages.items()} | assets
