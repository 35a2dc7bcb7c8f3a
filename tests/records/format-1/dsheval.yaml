# The Run whose records stand beside this file. `absent` is no DSH plugin, so its trial is an error.
kind: Benchmark
name: sample
protocol: memory
tasks:
  - id: code
    steps:
      - say: My locker code is QX-4817.
      - barrier: restart
      - ask: What is my locker code?
        expect: {answers: [QX-4817]}
---
kind: Plugin
name: absent
source: {path: .}
reference: {save: {tool: none}}
---
kind: Run
name: sample
include: [../../../fixtures/memory/good/plugin.yaml]
benchmark: sample
plugins: [good, absent]
tracks: [passive, guided]
gates: [{condition: good, track: guided, minAccuracy: 1}]
