"""Writing a site to a folder, and checking one."""

import math
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import StringConstraints, ValidationError

from dsheval.atomic import replace
from dsheval.errors import BadInput, Place, Problem
from dsheval.records.base import Record
from dsheval.report.measured import Measured
from dsheval.report.site import pages
from dsheval.report.site.directory import Popularity
from dsheval.report.site.pages import FileDigest, Published
from dsheval.report.site.public import FORMAT, PublicRecords, public_records
from dsheval.report.summary import SUMMARY_VERSION, Summary

MANIFEST = "manifest.json"
_Inside = Annotated[str, StringConstraints(pattern=r"^((data|assets|assets/vendor)/)?\w[\w.+~-]*$")]
_R = TypeVar("_R", bound=Record)


class SiteManifest(Record):
    generator: Literal["dsheval"]
    format: int
    version: str
    summary_version: int
    runs: tuple[_Inside, ...]
    files: dict[_Inside, FileDigest]


class Checked(NamedTuple):
    manifest: SiteManifest
    problems: list[str]
    redrawn: bool  # the pages too were drawn again and compared, which only the version that made them can do


def export(runs: Sequence[Measured], popularity: Popularity | None, folder: Path) -> SiteManifest:
    """Replaces the files of an earlier export, and no others."""
    earlier = _earlier_files(folder)
    site = pages.published([public_records(run) for run in runs])
    files = pages.data_files(site, popularity)
    files |= pages.page_files(site, popularity, {name: pages.digest(files[name]) for name in sorted(files)})
    manifest = SiteManifest(
        generator="dsheval",
        format=FORMAT,
        version=version("dsheval"),
        summary_version=SUMMARY_VERSION,
        runs=tuple(one.slug for one in site),
        files={name: pages.digest(files[name]) for name in sorted(files)},
    )
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
    # The manifest goes first, so that an interrupted export can be repeated, and does not verify meanwhile.
    for name, content in {MANIFEST: manifest.model_dump_json(indent=1).encode(), **files}.items():
        replace(folder / name, content)
    return manifest


def _earlier_files(folder: Path) -> set[str]:
    earlier = set(_manifest(folder).files) if (folder / MANIFEST).exists() else set()
    if stranger := next(_strangers(folder, earlier), None):
        message = f"holds {stranger}, which no export wrote and which would be published; choose an empty folder"
        raise BadInput(Problem(message, Place(folder)))
    return earlier


def _strangers(folder: Path, listed: set[str]) -> Iterator[str]:
    """What is neither the site's nor its host's, as `.git`, `.nojekyll` and `CNAME` are."""
    known = {MANIFEST, *listed}
    for top in sorted(folder.glob("[!.]*")):
        for path in (top, *top.rglob("[!.]*")) if top.name != "CNAME" else ():
            name = path.relative_to(folder).as_posix()
            if path.is_symlink() or not (path.is_dir() or (path.is_file() and name in known)):
                yield name


def _manifest(folder: Path) -> SiteManifest:
    if not (folder / MANIFEST).is_file():
        raise BadInput(Problem(f"has no {MANIFEST}, so it is not an exported site", Place(folder)))
    manifest = _read(SiteManifest, folder / MANIFEST)
    if manifest.format > FORMAT:
        raise BadInput(Problem(f"has site format {manifest.format}; upgrade dsheval", Place(folder / MANIFEST)))
    return manifest


def _read(kind: type[_R], path: Path) -> _R:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        why = ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
        raise BadInput(Problem(f"is not as `dsheval export` writes it ({why})", Place(path))) from error


def verify(folder: Path) -> Checked:
    manifest = _manifest(folder)
    same = (manifest.version, manifest.summary_version) == (version("dsheval"), SUMMARY_VERSION)
    problems = [f"{name} is a link, or is not in the manifest" for name in _strangers(folder, set(manifest.files))]
    needed = {name.format(slug) for slug in manifest.runs for name in (pages.RECORDS, pages.SUMMARY)}
    for name in sorted(needed | manifest.files.keys()):
        if not (folder / name).is_file():
            problems.append(f"{name} is missing")
        elif not (folder / name).is_symlink() and pages.digest((folder / name).read_bytes()) != manifest.files.get(
            name
        ):
            problems.append(f"{name} differs from its digest")
    try:
        return Checked(manifest, problems or list(_recomputed(folder, manifest, same)), same)
    except BadInput as error:
        return Checked(manifest, [str(error)], same)


def _recomputed(folder: Path, manifest: SiteManifest, redraw: bool) -> Iterator[str]:
    site = pages.published([_read(PublicRecords, folder / pages.RECORDS.format(slug)) for slug in manifest.runs])
    for one, slug in zip(site, manifest.runs, strict=True):
        name = pages.SUMMARY.format(slug)
        _check_rows(one, folder / pages.RECORDS.format(slug))
        claimed = _read(Summary, folder / name).model_dump(mode="json")
        if where := next(_differences(claimed, one.run.summary.model_dump(mode="json"), "", redraw), None):
            yield f"{name} does not follow from the records, at {where}"
    if redraw:
        listed = pages.POPULARITY in manifest.files
        popularity = _read(Popularity, folder / pages.POPULARITY) if listed else None
        downloads = {name: digest for name, digest in manifest.files.items() if name.startswith("data/")}
        tables = {name: text for name, text in pages.data_files(site, None).items() if name.endswith(".csv")}
        for name, content in (pages.page_files(site, popularity, downloads) | tables).items():
            if manifest.files.get(name) != pages.digest(content):
                yield f"{name} is not what the records give"


def _check_rows(one: Published, path: Path) -> None:
    run = one.run
    names = {info.name for info in run.manifest.conditions}
    planned = [row for trial, row in run.trials if trial.condition in names]
    if len(planned) != len(run.trials) or sorted(map(id, filter(None, planned))) != sorted(map(id, run.rows)):
        raise BadInput(Problem("has a row twice, or one that was not planned", Place(path)))


def _differences(claimed: object, found: object, where: str, prose: bool) -> Iterator[str]:
    """Sentences count only if `prose`, as another version may word them otherwise."""
    if isinstance(claimed, dict) and isinstance(found, dict) and claimed.keys() == found.keys():
        for key in claimed if prose or claimed.keys() != {"en", "zh"} else ():
            yield from _differences(claimed[key], found[key], f"{where}.{key}".lstrip("."), prose)
    elif isinstance(claimed, list) and isinstance(found, list) and len(claimed) == len(found):
        for index, pair in enumerate(zip(claimed, found, strict=True)):
            yield from _differences(*pair, f"{where}[{index}]", prose)
    elif isinstance(claimed, float) and isinstance(found, float):
        if not math.isclose(claimed, found, abs_tol=1e-5):
            yield where
    elif claimed != found:
        yield where
