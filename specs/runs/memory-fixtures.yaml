kind: Run
name: memory-fixtures
description: One sound plugin and four with a known defect, to show how each is diagnosed. Needs no key.
include: [../../fixtures/memory/good/plugin.yaml, ../../fixtures/memory/faulty.yaml]
benchmark: memory-core
plugins: [good, never-saves, never-recalls, leaky, dumping]
tracks: [guided]
model: reference
