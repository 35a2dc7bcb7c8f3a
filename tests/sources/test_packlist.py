import json
import os
import subprocess

import pytest

from dsheval.sources import conda, packlist
from dsheval.sources.wants import PNPM
from support.registry import package, write

TREE = dict.fromkeys(
    [
        "README.md",
        "LICENSE",
        "CHANGELOG.md",
        "a.mjs",
        "x.log",
        "x.orig",
        ".DS_Store",
        ".npmrc",
        "yarn.lock",
        ".git/HEAD",
        "bin/go.js",
        "lib/a.js",
        "lib/a.js.map",
        "lib/deep/b.mjs",
        "lib/deep/c.txt",
        "lib/test/t.js",
        "src/lib/s.js",
        "src/a.mjs",
        "test/t.js",
    ],
    "",
) | {"node_modules/dep/package.json": '{"name":"dep","version":"1.0.0"}', "node_modules/dep/i.js": ""}
CASES = {
    "plain": ({}, {}),
    "gitignore": ({"main": "lib/a.js"}, {".gitignore": "lib/\r\n*.log\r\nREADME.md\r\n"}),
    "npmignore": ({}, {".gitignore": "lib", ".npmignore": "/test\n*.mjs\n!a.mjs", "lib/.npmignore": "*.map\n!b.mjs"}),
    "files": (
        {"files": ["lib", "!lib/test", "./a.mjs"], "bin": {"go": "bin/go.js"}},
        {".gitignore": "lib", "lib/.npmignore": "*.map"},
    ),
    "globs": ({"files": ["lib/**/*.{js,mjs}", "*.log", "test/"]}, {}),
    "bare globs": ({"files": ["*.mjs", "lib/*"]}, {}),
    "bundled": ({"files": [], "dependencies": {"dep": "1"}, "bundleDependencies": ["dep"]}, {}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_list_is_npms_own(site, case):
    fields, extra = CASES[case]
    folder = write(
        site.folder / "p",
        package("p", files=TREE | extra) | {"package.json": json.dumps({"name": "p", "version": "1.0.0", **fields})},
    )
    (folder / "lib/link.js").symlink_to("a.js")
    programs = conda.get(PNPM, conda.tool(PNPM, site.cache), site.cache) / "bin"
    command = [
        programs / "npm",
        "pack",
        "--dry-run",
        "--json",
        "--ignore-scripts",
        "--offline",
        f"--cache={site.folder}/npm",
    ]
    env = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "npm_config_update_notifier": "false"}
    packed = json.loads(subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True).stdout)
    assert packlist.pack_list(folder) == sorted(file["path"] for file in packed[0]["files"])


@pytest.mark.parametrize(
    "fields", [{}, {"files": ["*", ".env", "eval.yaml", "out/records.sqlite", "out/homes/h"], "main": ".env"}]
)
def test_nothing_of_an_evaluation_is_taken(tmp_path, fields):
    kept = package("p", files={"cordis.patch.yml": "- id: x\n  config:\n    kind: Run\n", "words.csv": "word,rank\n"})
    kept["package.json"] = json.dumps({"name": "p", **fields})
    hidden = {
        "eval.yaml": "\ufeffkind: Benchmark\r\ntasksFrom: 'data/my questions.txt'\r\n",
        "deep/more.yml": "# c\n---\nname: n\nkind: 'Run'\n".encode("utf-16"),
        "flow.yaml": "{name: n, kind: Model}",
        "data/my questions.txt": "secret",
        "sheet.csv": "A title\nID;Ask;Answer\n1;a;b\n",
        "mine.jsonl": '{"task": "a", "answer": "b"}\n',
        "named-from-outside.dat": "secret",
    } | dict.fromkeys(
        [
            ".env",
            ".env.local",
            "lib/prod.env",
            "dsheval.lock",
            "out/records.sqlite",
            "out/homes/h",
            "records/log.jsonl",
        ],
        "x",
    )
    folder = write(tmp_path / "p", kept | hidden)
    write(tmp_path, {"spec.yaml": "kind: Benchmark\ntasksFrom: p/named-from-outside.dat # here\n"})
    assert packlist.read_folder(folder, tmp_path).keys() == kept.keys()


def test_no_link_or_name_leads_out(tmp_path):
    write(tmp_path, {"outside/secret.js": "x", "outside/package.json": "{}"})
    fields = {
        "main": "../outside/secret.js",
        "bin": str(tmp_path / "outside/secret.js"),
        "bundleDependencies": ["dep", "../../outside"],
    }
    folder = write(
        tmp_path / "p",
        {
            "package.json": json.dumps(
                fields | {"files": ["dir", "dir/secret.js", "../outside", "../outside/secret.js"]}
            )
        },
    )
    (folder / "node_modules").mkdir()
    for name in ("dir", "node_modules/dep"):
        (folder / name).symlink_to(tmp_path / "outside")
    (folder / "README.md").symlink_to(tmp_path / "outside/secret.js")
    assert packlist.pack_list(folder) == ["package.json"]
