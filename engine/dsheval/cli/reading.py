"""Finding a spec's records."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dsheval.errors import BadInput
from dsheval.records.results import Results
from dsheval.records.store import open_store
from dsheval.spec.load import load
from dsheval.spec.run import Run


class NotApplied(BadInput):
    pass


@contextmanager
def open_results(file: Path, run: str | None, records: Path, batch: int | None = None) -> Iterator[Results]:
    project = load(file)
    name = project.only(Run, run).name
    with open_store(records) as store:
        applied = store.applied(name, project.file, batch)
        if applied is None:
            which = f"batch {batch} of {name}" if batch else name
            raise NotApplied(f"{records} holds no records of {which}; run `dsheval apply {file}`, or pass --records")
        yield Results(store, store.manifest(applied))
