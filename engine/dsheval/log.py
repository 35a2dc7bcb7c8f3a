"""Structured logs: JSON lines in the records folder, never on standard output."""

from pathlib import Path
from typing import TextIO

import structlog


def log_to(file: TextIO) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer(),
        ],
        logger_factory=structlog.WriteLoggerFactory(file),
    )


def log_file(records: Path) -> TextIO:
    records.mkdir(parents=True, exist_ok=True)
    return (records / "log.jsonl").open("a", encoding="utf-8")
