"""The allowlist. The site is drawn from these copies alone, so a field that is not named here cannot reach it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Any

from dsheval.records.base import Record
from dsheval.records.manifest import ConditionInfo, Manifest, Origin, PlannedTrial
from dsheval.records.score import Row
from dsheval.report.measured import Measured

FORMAT = 1
MANIFEST_FIELDS = (
    *("run", "benchmark", "protocol", "batch", "sandbox", "reference", "prices", "budget", "seed", "repeats"),
    *("settle_seconds", "ranking", "gates", "settings", "left_out", "credit", "version"),
)
CONDITION_FIELDS = ("name", "role", "tracks", "repository", "patches", "isolated", "allow_host_version")
TRIAL_FIELDS = ("condition", "track", "task", "repeat", "bracket", "cohort", "category", "apart")
ROW_FIELDS = (*TRIAL_FIELDS, "verdict", "cause", "flags", "metrics", "asking", "attempts")
_LABEL = re.compile(r"(@?\w[\w.+-]*/)?\w[\w .+@#:-]*")


class PublicRecords(Record):
    format: int
    manifest: Manifest
    rows: tuple[Row, ...]


def public_records(run: Measured) -> PublicRecords:
    manifest = run.manifest
    # A segment's key is a digest of what was said, against which guesses could be tried.
    seedings: dict[str, int] = defaultdict(count(1).__next__)
    groups = {name: f"group-{i}" for i, name in enumerate(dict.fromkeys(t.group for t in manifest.trials), 1) if name}
    trials = [PlannedTrial(**_only(t, TRIAL_FIELDS), group=groups.get(t.group, "")) for t in manifest.trials]
    rows = [
        Row(
            **_only(row, ROW_FIELDS),
            group=groups.get(row.group, ""),
            seeding={str(seedings[key]): cost for key, cost in row.seeding.items()},
            measured=round(row.measured),
        )
        for row in run.rows
    ]
    public = Manifest(
        **_only(manifest, MANIFEST_FIELDS),
        model=_label(manifest.model),
        judge=manifest.judge and _label(manifest.judge),
        origins=tuple(map(_origin, manifest.origins)),
        conditions=tuple(map(_condition, manifest.conditions)),
        trials=tuple(trials),
    )
    records = PublicRecords(format=FORMAT, manifest=public, rows=tuple(rows))
    # Read back, so that the pages are drawn from just what a verifier will read.
    return PublicRecords.model_validate_json(records.model_dump_json(exclude_defaults=True))


def _only(record: Record, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def _condition(info: ConditionInfo) -> ConditionInfo:
    origin = info.origin and _origin(info.origin)
    return ConditionInfo(**_only(info, CONDITION_FIELDS), origin=origin, fault="fault" if info.fault else "")


def _origin(origin: Origin) -> Origin:
    return Origin(role=origin.role, name=_label(origin.name), version=_label(origin.version), digest=origin.digest)


def _label(text: str) -> str:
    """A name or a version. A local server may name its model by a path, of which only the last part is kept."""
    if _LABEL.fullmatch(text):
        return text
    return "" if "://" in text else re.split(r"[/\\]", text)[-1]
