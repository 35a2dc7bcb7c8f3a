"""What a worker needs to know of a Run, and how much of it this machine can do at once."""

import asyncio
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from dsheval.errors import BadInput
from dsheval.plan.inputs import Pins
from dsheval.spec.model import Model
from dsheval.spec.setup import Setup

T = TypeVar("T")
TRIAL_MEMORY = 600 << 20  # A DSH process with its relay takes about 350 MB.


@dataclass(frozen=True)
class Job:
    setup: Setup
    pins: Pins
    sandbox: str


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_jobs(setup: Setup) -> int:
    """Trials mostly wait on the model, so memory limits them, not the cores."""
    if setup.benchmark.protocol == "chat":
        return setup.model.concurrency
    useful = cores() + 1 if setup.model.is_reference and not setup.run.settle_seconds else 2 * setup.model.concurrency
    return max(1, min(useful, _memory() * 2 // 3 // TRIAL_MEMORY))


def _memory() -> int:
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = map(Path, ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"))
    stated = (path.read_text().strip() for path in limits if path.exists())
    return min([total, *(int(text) for text in stated if text.isdecimal())])


def key_of(model: Model, environment: Mapping[str, str]) -> str | None:
    return variable(model.api_key_env, f"the Model {model.name}", environment).strip() if model.api_key_env else None


def variable(name: str, user: str, environment: Mapping[str, str]) -> str:
    if not environment.get(name, "").strip():
        raise BadInput(f"{user} needs the variable {name}, which is not set; export it first")
    return environment[name]


def in_background(work: Callable[[], T]) -> asyncio.Future[T]:
    """Unlike `asyncio.to_thread`, a download that is under way does not hold up an interrupt."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)
