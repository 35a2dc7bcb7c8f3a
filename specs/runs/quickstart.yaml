kind: Run
name: quickstart
description: Does dsh-mnemon carry a fact to a later session? Needs no key.
benchmark: first-facts
plugins: [dsh-mnemon]
tracks: [guided]
model: reference
