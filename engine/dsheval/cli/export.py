"""`dsheval export`."""

import gc
from pathlib import Path

import click

from dsheval.cli.options import json_option, records_option
from dsheval.cli.output import emit
from dsheval.errors import BadInput, Exit
from dsheval.text import printable

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("export")
@click.argument("files", nargs=-1, metavar="FILE...", type=click.Path(path_type=Path))
@click.option("--out", type=_FOLDER, help="The site's folder: empty, or an earlier export.")
@click.option("--run", "runs", multiple=True, metavar="NAME", help="Only these Runs; by default all in the files.")
@click.option(
    "--rankings",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Top100 rankings file, to merge into the plugin directory.",
)
@click.option("--verify", "checked", type=_FOLDER, help="Check an exported site against its own public records.")
@records_option
@json_option
def command(
    files: tuple[Path, ...],
    out: Path | None,
    runs: tuple[str, ...],
    rankings: Path | None,
    checked: Path | None,
    records: Path,
    as_json: bool,
) -> None:
    """Build a static site that holds no prompts, answers, addresses, paths or keys."""
    if checked and not (files or out or runs or rankings):
        _verify(checked, as_json)
    elif files and out and not checked:
        _export(_chosen(files, runs), rankings, records, out, as_json)
    else:
        raise click.UsageError("give either `FILE... --out DIR` or `--verify DIR`")


def _chosen(files: tuple[Path, ...], names: tuple[str, ...]) -> list[tuple[Path, str]]:
    from dsheval.spec.load import load
    from dsheval.spec.run import Run

    found = []
    for project in map(load, files):
        runs = [document for document in project.documents if isinstance(document, Run)] or [project.only(Run, None)]
        found += [(project.file, run.name) for run in runs]
    known = [name for _, name in found]
    if unknown := [name for name in names if name not in known]:
        raise BadInput(f"these files have no Run called {unknown[0]}; they have {', '.join(known)}")
    return [(file, name) for file, name in dict.fromkeys(found) if name in names or not names]


def _export(chosen: list[tuple[Path, str]], rankings: Path | None, records: Path, out: Path, as_json: bool) -> None:
    from dsheval.cli.reading import open_results
    from dsheval.report.measured import Measured
    from dsheval.report.site.directory import read_popularity
    from dsheval.report.site.folder import export

    if out.resolve() in (records.resolve(), *records.resolve().parents):
        raise BadInput(f"{out} holds the records, which are private; choose a folder of its own, such as --out site")
    popularity = read_popularity(rankings) if rankings else None
    gc.disable()  # As in `report`.
    runs = []
    for file, name in chosen:
        with open_results(file, name, records) as results:
            runs.append(Measured(results.manifest, results.rows()))
    manifest = export(runs, popularity, out)
    if as_json:
        emit({"out": str(out), "runs": manifest.runs, "files": list(manifest.files)})
    else:
        click.echo(f"Wrote {len(manifest.files) + 1} files; open {click.format_filename(out / 'index.html')}")


def _verify(folder: Path, as_json: bool) -> None:
    from dsheval.report.site.folder import verify

    manifest, problems, redrawn = verify(folder)
    if as_json:
        emit({"verified": not problems, "problems": problems, "runs": manifest.runs, "pages_redrawn": redrawn})
    else:
        lines = problems or [
            f"Verified: {len(manifest.files)} digests match, and each ranking follows from its records."
        ]
        if not redrawn:
            lines.append(f"The pages were not drawn again: that needs dsheval {manifest.version}, which made them.")
        click.echo(printable("\n".join(lines)))
    if problems:
        raise SystemExit(Exit.FAILED)
