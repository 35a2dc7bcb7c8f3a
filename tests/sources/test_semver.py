import json
import subprocess

import pytest

from dsheval.sources import conda
from dsheval.sources.cache import Cache
from dsheval.sources.semver import npm_version, satisfies
from dsheval.sources.wants import PNPM

BASES = [
    "0",
    "1",
    "0.1",
    "0.2",
    "1.2",
    "0.1.x",
    "0.0.3",
    "0.1.5",
    "0.2.0",
    "1.2.3",
    "0.1.5-rc.1",
    "0.1.1-rc.2",
    "0.2.0-0",
]
RANGES = [op + base for op in ("", "=", "^", "~", ">", ">=", "<", "<=", ">= ") for base in BASES] + [
    *(
        "",
        "*",
        "x",
        ">=0.1.0-rc.8 <0.2.0",
        "^0.1.5-rc.1 || ^0.2.1-alpha.2",
        "0.1 - 0.2",
        "0.1.5 - 0.2.0",
        "0.1.5-rc.1 - 1",
    ),
    *("latest", "workspace:*", ">=0.1.5, <0.2", "^^1", "1.2.3.4"),
]
VERSIONS = [
    base + tag
    for base in ("0.0.3", "0.1.0", "0.1.5", "0.1.7", "0.2.0", "0.2.1", "0.3.0", "1.0.0", "1.2.3", "2.0.0")
    for tag in ("", "-rc.1", "-rc.2")
]
ORACLE = """
const semver = require(process.argv[1]), cases = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(cases.map(([v, r, includePrerelease]) =>
  semver.validRange(r) === null ? null : semver.satisfies(v, r, { includePrerelease }))));
"""


def ours(version, text, prerelease):
    try:
        return satisfies(version, text, prerelease=prerelease)
    except ValueError:
        return None


def test_it_agrees_with_npms_own_library():
    tools = conda.get(PNPM, conda.tool(PNPM, cache := Cache(progress=False)), cache)
    cases = [(version, text, prerelease) for text in RANGES for version in VERSIONS for prerelease in (False, True)]
    command = [tools / "bin/node", "-e", ORACLE, tools / "lib/node_modules/npm/node_modules/semver"]
    answers = json.loads(
        subprocess.run(command, input=json.dumps(cases), text=True, capture_output=True, check=True).stdout
    )
    assert [(case, answer) for case, answer in zip(cases, answers, strict=True) if ours(*case) != answer] == []


@pytest.mark.parametrize(
    ("wheel", "npm"), [("0.1.5rc1", "0.1.5-rc.1"), ("0.1.2a3", "0.1.2-alpha.3"), ("1.0.0", "1.0.0")]
)
def test_a_hosts_npm_version(wheel, npm):
    assert npm_version(wheel) == npm
