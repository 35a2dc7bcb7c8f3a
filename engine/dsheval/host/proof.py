"""Proof that a boot holds what its condition says. DSH 0.2 carries on without a plugin that fails, and says little."""

import difflib
from collections.abc import Sequence

from dsheval.errors import Fault
from dsheval.host.direct import row_failure, skipped_bundles
from dsheval.host.dsh import Dsh, Inactive, RowState, cause_in
from dsheval.host.kit import Stock
from dsheval.host.patches import Layering, lost_settings
from dsheval.text import one_line


def prove(dsh: Dsh, stock: Stock, patched: Layering, plugin: str | None) -> tuple[str, ...]:
    """Returns the ids of the plugin's active rows, or raises Fault."""
    stderr = dsh.running.stderr()
    added = [
        row
        for row in dsh.booted_rows
        if row.id not in stock.rows and not {row.id, row.name} & patched.inserted and not row.disabled
    ]
    skipped = skipped_bundles(stderr)
    if plugin and (skipped or not added):
        why = one_line(skipped[0], 500) if skipped else "its bundle adds no row that is enabled"
        hint = "; to load it all the same, set allowHostVersion: true" if "compatib" in why else ""
        raise Inactive(f"{plugin} did not activate: {why}{hint}")
    _check_targets(dsh.booted_rows, patched)
    for row in dsh.booted_rows:
        if not (row.active or row.disabled or (row.id in stock.rows and not _works(stock.rows[row.id]))):
            why = (
                f"it waits for {', '.join(row.missing)}"
                if row.missing
                else row_failure(stderr, row.id) or cause_in(stderr)
            )
            raise Inactive(one_line(f"the row {row.id} of {plugin or 'DSH'} did not activate: {why}", 800))
    return tuple(one_line(row.id) for row in added) if plugin else ()


def lost_defaults(rows: Sequence[RowState], stock: Stock, patched: Layering) -> tuple[str, ...]:
    return tuple(
        f"{patched.targets[row.id]}: {lost_settings(row.id, lost)}"
        for row in rows
        if row.id in patched.targets and row.id in stock.rows
        if (lost := [key for key in stock.rows[row.id].keys if key not in row.keys])
    )


def _works(row: RowState) -> bool:
    return row.active or row.disabled


def _check_targets(rows: Sequence[RowState], patched: Layering) -> None:
    known = [row.id for row in rows]
    for target, place in patched.targets.items():
        if target not in known:
            near = "".join(f"; did you mean {name}?" for name in difflib.get_close_matches(target, known, 1))
            raise Fault(f"{place}: the patch names the row {target}, which this DSH does not have{near}")
