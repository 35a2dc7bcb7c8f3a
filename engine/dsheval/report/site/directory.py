"""The plugin directory: what was evaluated, beside what a Top100 rankings file calls popular."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dsheval.records.base import Record
from dsheval.report.figures import Arm, Words
from dsheval.report.measured import Measured
from dsheval.spec import rankings
from dsheval.text import one_line


class Popular(Record):
    repository: str
    stars: int | None = None
    about: Words


class Popularity(Record):
    plugins: tuple[Popular, ...]


def read_popularity(path: Path) -> Popularity:
    return Popularity(plugins=tuple(map(_popular, rankings.read(path).plugins().values())))


def _popular(entry: rankings.Entry) -> Popular:
    english, chinese = one_line(entry.description or "", 300), one_line(entry.description_zh or "", 300)
    about = Words(en=english or chinese, zh=chinese or english)
    return Popular(repository=one_line(entry.full_name), stars=entry.stars, about=about)


class Result(NamedTuple):
    page: str
    benchmark: str
    track: str
    reference: bool
    arm: Arm


@dataclass
class Listing:
    name: str
    repository: str
    popular: Popular | None
    results: list[Result] = field(default_factory=list)


def directory(pages: Mapping[str, Measured], popularity: Popularity | None) -> list[Listing]:
    """Evaluated plugins by name, then the others in the rankings file's order."""
    popular = {entry.repository.lower(): entry for entry in (popularity.plugins if popularity else ())}
    listed: dict[tuple[str, str], Listing] = {}
    for page, run in pages.items():
        for info in run.manifest.conditions:
            if info.role == "plugin":
                repository = info.repository or ""
                listing = Listing(info.name, repository, popular.get(repository.lower()))
                listed.setdefault((info.name.lower(), repository.lower()), listing).results += [
                    Result(page, run.manifest.benchmark, track.track, run.manifest.reference, arm)
                    for track in run.summary.tracks
                    for arm in track.arms
                    if arm.condition == info.name
                ]
    evaluated = {repository for _, repository in listed}
    rest = [entry for repository, entry in popular.items() if repository not in evaluated]
    others = [Listing(entry.repository.rpartition("/")[2], entry.repository, entry) for entry in rest]
    return [listed[key] for key in sorted(listed)] + others
