"""`dsheval gc`."""

import click

from dsheval.cli.options import json_option
from dsheval.cli.output import emit
from dsheval.text import printable


@click.command()
@click.option("--days", type=click.IntRange(min=1), default=30, show_default=True, help="Keep what was used since.")
@click.option("--all", "everything", is_flag=True, help="Remove all downloads and trees. Not while a run is going.")
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@json_option
def command(days: int, everything: bool, dry_run: bool, as_json: bool) -> None:
    """Free cache space: remove what is damaged, left over or long unused. Records and locks are never touched."""
    from dsheval.sources import collect
    from dsheval.sources.depot import Depot
    from dsheval.sources.progress import megabytes

    depot = Depot()
    found = collect.find(depot, 0 if everything else days)
    before = collect.size_of(depot.folder)
    if not dry_run:
        collect.remove(depot, found)
    kept = before - sum(garbage.size for garbage in found) if dry_run else collect.size_of(depot.folder)
    freed = max(before - kept, 0)
    if as_json:
        items = [{"path": str(garbage.path), "reason": garbage.reason, "bytes": garbage.size} for garbage in found]
        emit({"cache": str(depot.folder), "dryRun": dry_run, "freed": freed, "kept": kept, "removed": items})
        return
    for reason in sorted({garbage.reason for garbage in found}):
        sizes = [garbage.size for garbage in found if garbage.reason == reason]
        click.echo(f"{reason}: {len(sizes)} ({megabytes(sum(sizes))})")
    verb = "Would free" if dry_run else "Freed"
    click.echo(printable(f"{verb} {megabytes(freed)}, leaving {megabytes(kept)} in {depot.folder}."))
