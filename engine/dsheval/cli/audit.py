"""`dsheval audit`."""

import json
from pathlib import Path

import click

from dsheval.cli.consent import require_consent
from dsheval.cli.options import file_argument, json_option, records_option, run_option, yes_option
from dsheval.cli.output import emit, out
from dsheval.errors import BadInput


@click.command()
@file_argument
@click.option("--sbom", type=click.Path(dir_okay=False, allow_dash=True), help="Write a CycloneDX SBOM here, or to -.")
@click.option(
    "--osv", is_flag=True, help="Ask OSV for known vulnerabilities. This sends it package names and versions."
)
@run_option
@records_option
@yes_option
@json_option
def command(file: Path, sbom: str | None, osv: bool, run: str | None, records: Path, yes: bool, as_json: bool) -> None:
    """Recheck and explain every locked source. Exits 1 if anything differs from the lock."""
    from dsheval.audit.check import audit
    from dsheval.audit.cyclonedx import bill_of_materials
    from dsheval.audit.table import render
    from dsheval.report.files import write_out
    from dsheval.spec.load import load

    if sbom == "-" and as_json:
        raise BadInput("--json and --sbom - both need standard output; give --sbom a file name.")
    report = audit(load(file), run, records, lambda lines: require_consent(lines, yes), osv=osv)
    if sbom:
        write_out(Path(sbom), json.dumps(bill_of_materials(report), indent=2) + "\n")
    if as_json:
        emit(report.model_dump(mode="json"))
    elif sbom != "-":
        out().print(render(report))
    if as_json or sbom == "-":
        for line in report.complaints:
            click.echo(line, err=True)
    raise SystemExit(report.exit_code)
