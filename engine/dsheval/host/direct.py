"""A profile for calling tools with no model, and what DSH prints when it boots."""

import asyncio
import json
import re
from dataclasses import replace
from pathlib import Path

from dsheval.host.dsh import REPLY_SECONDS, Died, Dsh
from dsheval.host.profile import Profile
from dsheval_sandbox import Mount

_PLUGIN = Mount(Path(__file__).with_name("direct.mjs"), "/opt/dsheval/direct.mjs")
_ROWS = json.dumps([{"insert": [{"id": "dsheval-direct", "name": _PLUGIN.target}]}])
_NODE = re.compile(r"^dsheval node: (\S+)\n", re.MULTILINE)
_SKIPPED = re.compile(r"skipping profile bundle.*?(?=: requirements |$)", re.MULTILINE)


def for_direct_calls(profile: Profile) -> Profile:
    """Every approval is granted, and what DSH leaves running outlives it, so that it can be seen."""
    return replace(profile, patches=(*profile.patches, _ROWS), mounts=(*profile.mounts, _PLUGIN), keep_orphans=True)


async def printed(dsh: Dsh, pattern: re.Pattern[str], what: str) -> str:
    """The pattern's first group, once it is on DSH's standard output."""
    try:
        async with asyncio.timeout(REPLY_SECONDS):
            while not (match := pattern.search(dsh.stdout)):
                dsh.printed.clear()
                await dsh.printed.wait()
    except TimeoutError:
        raise Died(f"DSH never printed {what}") from None
    return match[1]


async def node_version(dsh: Dsh) -> str:
    return await printed(dsh, _NODE, "its Node version")


def skipped_bundles(stderr: str) -> list[str]:
    """From 0.2.1 on, DSH boots without a bundle that it cannot use, and only says so."""
    return _SKIPPED.findall(stderr)


def row_failure(stderr: str, row: str) -> str:
    """Why DSH could not activate a row, if it says."""
    told = re.search(rf"^{re.escape(row)} \(.*?\): (.*)", stderr, re.MULTILINE)
    return told[1] if told else ""
