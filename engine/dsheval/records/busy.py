"""Applies that could share a step take turns, so that none is paid for twice. Only those of one model can."""

from pathlib import Path

from filelock import AsyncFileLock, FileLock, Timeout

from dsheval.digest import digest_of


def turn_of(records: Path, model: str) -> AsyncFileLock:
    return AsyncFileLock(_file(records, model), run_in_executor=False)


def is_busy(records: Path, model: str) -> bool:
    if not _file(records, model).exists():
        return False
    try:
        with FileLock(_file(records, model), blocking=False):
            return False
    except Timeout:
        return True


def _file(records: Path, model: str) -> Path:
    return records / "locks" / digest_of(model)[:16]
