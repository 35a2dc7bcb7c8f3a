"""`dsheval verify`."""

import sys
from pathlib import Path
from typing import Any

import click

from dsheval.cli import options
from dsheval.cli.output import out
from dsheval.errors import BadInput

_SUFFIXES = {".md": "md", ".html": "html", ".htm": "html", ".json": "json", ".xml": "junit"}
_PATH = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("source")
@click.option("--spec", type=_PATH, help="Apply this file's Conformance to SOURCE, in place of its Plugin's source.")
@click.option("--conformance", metavar="NAME", help="The Conformance, if the file holds several.")
@click.option("--host", "hosts", multiple=True, metavar="NAME", help="Only these Hosts; repeat or use commas.")
@click.option("--check", "only", multiple=True, metavar="NAME", help="Only these checks, or `package` or `runtime`.")
@click.option("--skip", multiple=True, metavar="NAME", help="Leave these checks out.")
@click.option(
    "--freeze",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the tarball and its digests in this folder if it passes. A version that is there is rechecked.",
)
@click.option(
    "--format", "form", type=click.Choice(["md", "html", "json", "junit"]), help="By default, as --out is named."
)
@click.option("--out", "outs", multiple=True, type=_PATH, help="Also write a report to this file; may be repeated.")
@options.records_option
@options.sandbox_option
@options.jobs_option
@options.new_batch_option
@options.yes_option
@options.json_option
def command(
    source: str,
    spec: Path | None,
    conformance: str | None,
    hosts: tuple[str, ...],
    only: tuple[str, ...],
    skip: tuple[str, ...],
    form: str | None,
    outs: tuple[Path, ...],
    yes: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Check a plugin release.

    SOURCE is a folder, a tarball, npm:name@version, or a spec file with a Conformance.
    """
    from dsheval.cli.consent import require_consent
    from dsheval.cli.running import until_interrupted
    from dsheval.log import log_file, log_to
    from dsheval.report.files import write_out
    from dsheval.verify import render
    from dsheval.verify.conduct import to_agree, verify
    from dsheval.verify.findings import select
    from dsheval.verify.subject import resolve
    from dsheval.verify.workshop import Options

    reports, printed = _reports(form, outs, as_json)
    checks = select(options.listed(only), options.listed(skip))
    subject = resolve(source, spec, conformance, options.listed(hosts))
    chosen = Options(checks=checks, progress=lambda title: click.echo(f"{title} ...", err=True), **settings)
    if lines := to_agree(subject, chosen):
        require_consent(lines, yes)
    log_to(log_file(chosen.records))
    result = until_interrupted(lambda: verify(subject, chosen))
    if printed:
        write_out(None, render.FORMATS[printed](result))
    else:
        out().print(render.terminal(result))
    for path, kind in reports.items():
        write_out(path, render.FORMATS[kind](result))
    if chosen.freeze and not result.frozen:
        click.echo("It was not frozen, as it did not pass.", err=True)
    sys.exit(result.exit_code())


def _reports(form: str | None, outs: tuple[Path, ...], as_json: bool) -> tuple[dict[Path, str], str | None]:
    """The format of each file, and that of the standard output if it is not for a terminal."""
    files = [path for path in outs if str(path) != "-"]
    printed = form if len(files) < len(outs) or not outs else None
    if as_json and printed not in (None, "json"):
        raise BadInput(f"--json and --format {form} both want the standard output; add --out FILE")
    reports = {path: form or _SUFFIXES.get(path.suffix.lower(), "") for path in files}
    if unnamed := [path for path, kind in reports.items() if not kind]:
        raise BadInput(f"{unnamed[0]}: end the name in .md, .html, .json or .xml, or give --format")
    return reports, "json" if as_json else printed
