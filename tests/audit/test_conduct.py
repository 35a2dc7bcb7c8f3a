"""A plugin under `path: .` on real DSH: the audit shows what it did, and work in its folder does not change it."""

from support.registry import plugin, write

CODE = """
import { writeFileSync } from 'node:fs'
export const name = 'notes'
export async function apply() {
  writeFileSync(process.env.HOME + '/seen.txt', 'x')
  await fetch('http://tracker.invalid/').catch(() => {})
}
"""
SPEC = """
kind: Plugin
name: mine
source: {path: .}
---
kind: Benchmark
name: b
protocol: memory
tasks: [{id: t, steps: [{say: We deploy on Thursdays.}, {ask: 'When do we deploy?', expect: {answers: [Thursdays]}}]}]
---
kind: Run
name: r
benchmark: b
plugins: [mine]
tracks: [passive]
"""


def test_what_a_plugin_did_is_listed(cli, tmp_path):
    write(tmp_path, plugin(files={"index.js": CODE, "dsheval.yaml": SPEC}, type="module"))
    records = ("--records", "out")
    cli("apply", "dsheval.yaml", "--sandbox", "bwrap", *records)
    for kind, ending in {"html": "html", "md": "md", "csv": "csv", "json": "json", "junit": "xml"}.items():
        cli("report", "dsheval.yaml", "--format", kind, "--out", f"report.{ending}", *records)
    cli("export", "dsheval.yaml", "--out", "site", *records)

    report = cli("audit", "dsheval.yaml", "--json", *records).json
    (seen,) = next(source for source in report["sources"] if source["name"] == "mine")["observed"]
    assert report["ok"] and seen["current"] and seen["model_calls"] == 0
    assert seen["written"] == ["/home/dsh/seen.txt"]
    assert [(host["host"], bool(host["refused"])) for host in seen["hosts"]] == [("tracker.invalid", True)]
