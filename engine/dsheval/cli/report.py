"""`dsheval report`."""

import gc
from pathlib import Path

import click

from dsheval.cli.options import batch_option, file_argument, json_option, records_option, run_option

_BY_SUFFIX = {".md": "md", ".csv": "csv", ".json": "json", ".xml": "junit"}


@click.command("report")
@file_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["html", "md", "csv", "json", "junit"], case_sensitive=False),
    help="By default it follows the ending of --out, else html.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="The file to write. By default HTML goes into the records folder, and the rest to standard output.",
)
@run_option
@batch_option
@records_option
@json_option
def command(
    file: Path, form: str | None, out: Path | None, run: str | None, batch: int | None, records: Path, as_json: bool
) -> None:
    """Write a report of what a Run has measured so far. It holds answers; `export` makes a public one."""
    from dsheval.cli.reading import open_results
    from dsheval.report import data, markdown
    from dsheval.report.files import write_out
    from dsheval.report.measured import Measured

    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json is short for --format json, and cannot go with --format {form}")
    form = "json" if as_json else form or _BY_SUFFIX.get(out.suffix.lower() if out else "", "html")
    mode = 0o666
    gc.disable()  # Nearly all that is read lives to the end, so collecting would take a third of the time for nothing.
    with open_results(file, run, records, batch) as results:
        measured = Measured(results.manifest, results.rows())
        if form == "html":
            from dsheval.report.html import as_html

            text = as_html(measured, results)
            if out is None:
                out, mode = records / f"{results.manifest.run}.html", 0o600  # as private as the records beside it
        else:
            writers = {"md": markdown.as_markdown, "csv": data.as_csv, "json": data.as_json, "junit": data.as_junit}
            text = writers[form](measured)
    write_out(out, text, mode=mode)
    if out and str(out) != "-":
        click.echo(f"Wrote {click.format_filename(out)}", err=True)
    if undone := len(measured.manifest.trials) - len(measured.rows):
        click.echo(
            f"{undone:,} of {len(measured.manifest.trials):,} trials are undone; apply again to finish.", err=True
        )
