kind: Run
name: session-reference
description: DSH's own way to bring back an earlier session, by citing it in the question. Needs no key.
benchmark: memory-core
tracks: [session-reference]
model: reference
