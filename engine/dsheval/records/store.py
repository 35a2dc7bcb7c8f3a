"""The records folder: an append-only SQLite log of attempts, spending and manifests, beside the saved homes."""

import fcntl
import json
import os
import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from dsheval.errors import BadInput, Fault
from dsheval.records.manifest import Manifest
from dsheval.records.states import States
from dsheval.scratch import locked

FORMAT = 1
BURST_SECONDS = 0.05
FILE = "records.sqlite"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS attempts (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, kind TEXT NOT NULL, ended REAL NOT NULL, fault TEXT NOT NULL, body BLOB);
CREATE INDEX IF NOT EXISTS attempts_by_key ON attempts (key, fault, ended);
CREATE TABLE IF NOT EXISTS spending (run TEXT NOT NULL, batch INTEGER NOT NULL, tokens INTEGER NOT NULL,
    PRIMARY KEY (run, batch));
CREATE TABLE IF NOT EXISTS cohorts (context TEXT NOT NULL, condition TEXT NOT NULL, cohort INTEGER NOT NULL,
    began REAL NOT NULL, PRIMARY KEY (context, condition));
CREATE TABLE IF NOT EXISTS manifests (id INTEGER PRIMARY KEY, run TEXT NOT NULL, spec TEXT NOT NULL,
    batch INTEGER NOT NULL, sandbox TEXT NOT NULL, digest TEXT NOT NULL, applied REAL NOT NULL, body BLOB NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Attempt(NamedTuple):
    key: str
    kind: str
    ended: float
    fault: str


class Applied(NamedTuple):
    """The heading of a stored manifest."""

    id: int
    batch: int
    sandbox: str
    digest: str


class Store:
    """Writes survive a kill once they are committed."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.states = States(folder / "homes")
        self._db = connection
        self._flushing, self._flushed = True, 0.0

    def commit(self) -> None:
        """In a burst, only every so often does it wait for the disk, which then takes the commits between along."""
        if self._db.in_transaction:
            self._db.commit()
            self._flushed = time.monotonic() if self._flushing else self._flushed

    def _write(self, statement: str, values: tuple[object, ...]) -> None:
        flushing = time.monotonic() - self._flushed > BURST_SECONDS
        if not self._db.in_transaction and flushing != self._flushing:
            self._db.execute(f"PRAGMA synchronous = {'FULL' if flushing else 'NORMAL'}")
            self._flushing = flushing
        self._db.execute(statement, values)

    def add(self, key: str, kind: str, body: bytes | None = None, fault: str = "") -> None:
        row = (key, kind, time.time(), fault, body and zlib.compress(body, 1))
        self._write("INSERT INTO attempts (key, kind, ended, fault, body) VALUES (?, ?, ?, ?, ?)", row)

    def done(self) -> dict[str, float]:
        """When each finished step last ended."""
        return dict(self._db.execute("SELECT key, max(ended) FROM attempts WHERE fault = '' GROUP BY key"))

    def has(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM attempts WHERE key = ? AND fault = ''", (key,)).fetchone())

    def faults(self) -> dict[str, list[Attempt]]:
        faults = defaultdict(list)
        for row in self._db.execute("SELECT key, kind, ended, fault FROM attempts WHERE fault != '' ORDER BY id"):
            faults[row[0]].append(Attempt(*row))
        return dict(faults)

    def body(self, key: str) -> bytes:
        """The result of a finished step. The first one stands, so a rerun cannot replace it."""
        query = "SELECT body FROM attempts WHERE key = ? AND fault = '' ORDER BY id LIMIT 1"
        return zlib.decompress(self._db.execute(query, (key,)).fetchone()[0])

    def value(self, key: str) -> JsonValue:
        value: JsonValue = json.loads(self.body(key))
        return value

    def log(self, prefix: str, after: int = 0) -> list[tuple[int, bytes]]:
        """The results whose keys begin alike, oldest first, each with a number to pass as `after` next time."""
        query = "SELECT id, body FROM attempts WHERE key >= ? AND key < ? AND fault = '' AND id > ? ORDER BY id"
        rows = self._db.execute(query, (prefix, prefix + "\U0010ffff", after))
        return [(number, zlib.decompress(body)) for number, body in rows]

    def spend(self, run: str, batch: int, tokens: int) -> None:
        upsert = "INSERT INTO spending VALUES (?, ?, ?) ON CONFLICT (run, batch) DO UPDATE SET tokens = tokens + ?"
        self._write(upsert, (run, batch, tokens, tokens))

    def spent(self, run: str, batch: int) -> int:
        query = "SELECT total(tokens) FROM spending WHERE run = ? AND batch = ?"
        return int(self._db.execute(query, (run, batch)).fetchone()[0])

    def cohorts(self, context: str) -> dict[str, tuple[int, float]]:
        """The cohort of each condition that was measured in a context, and when it joined."""
        rows = self._db.execute("SELECT condition, cohort, began FROM cohorts WHERE context = ?", (context,))
        return {condition: (cohort, began) for condition, cohort, began in rows}

    def join_cohort(self, context: str, condition: str, cohort: int) -> None:
        self._write("INSERT OR IGNORE INTO cohorts VALUES (?, ?, ?, ?)", (context, condition, cohort, time.time()))

    def last_batch(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(batch), 0) FROM manifests").fetchone()[0])

    def applied(self, run: str, spec: Path, batch: int | None = None) -> Applied | None:
        """The newest apply of a Run from this spec file, or else from one that is gone, as files get moved."""
        query = """SELECT spec, id, batch, sandbox, digest FROM manifests WHERE run = ? AND batch = coalesce(?, batch)
                   ORDER BY spec = ? DESC, id DESC"""
        own = self._relative(spec)
        rows = self._db.execute(query, (run, batch, own)).fetchall()
        return next((Applied(*row) for file, *row in rows if file == own or not (self.folder / file).exists()), None)

    def _relative(self, spec: Path) -> str:
        return os.path.relpath(spec.resolve(), self.folder.resolve())

    def add_manifest(self, manifest: Manifest, spec: Path, digest: str, text: str = "") -> None:
        """`text` is the manifest's JSON, if it is at hand."""
        body = zlib.compress((text or manifest.model_dump_json(exclude_defaults=True)).encode(), 1)
        row = (manifest.run, self._relative(spec), manifest.batch, manifest.sandbox, digest, time.time(), body)
        self._write("INSERT INTO manifests VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)

    def manifest(self, applied: Applied) -> Manifest:
        (body,) = self._db.execute("SELECT body FROM manifests WHERE id = ?", (applied.id,)).fetchone()
        return Manifest.model_validate_json(zlib.decompress(body))


@contextmanager
def open_store(folder: Path, *, write: bool = False) -> Iterator[Store]:
    """A reader creates nothing: a folder without records reads as empty."""
    path = folder / FILE
    try:
        if write:
            folder.mkdir(parents=True, exist_ok=True)
        # SQLite does not wait its turn to switch a new file to WAL, so those who open it do.
        with locked(folder, fcntl.LOCK_EX) if folder.is_dir() else nullcontext():
            if write:
                path.touch(mode=0o600)
            connection = sqlite3.connect(path if path.exists() else ":memory:", timeout=60)
            _prepare(connection, path)
        with closing(connection):
            yield Store(folder, connection)
            connection.commit()
    except sqlite3.DatabaseError as error:
        raise Fault(f"{path}: {error}; every step that was recorded before is kept") from error


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise BadInput(f"{path} has record format {version}, and this dsheval reads up to {FORMAT}; upgrade dsheval")
    if version == 0:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(_SCHEMA)
    connection.execute("PRAGMA synchronous = FULL")
