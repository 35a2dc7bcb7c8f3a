kind: Plugin
name: causal-memory
description: A bridge to the causal-memory program, which is not installed with it. Without that program it does not start.
source:
  url: https://github.com/JingxuanC/causal-memory/archive/e7dbaca8c7247a27040a7ca03540d0b7d3857c23.zip
  sha256: a87902aa7c52e6eaaa0ad58d8fc2eccc0f500c3238d8308dc337d0fb3c4fa310
  folder: dsh-plugin
repository: JingxuanC/causal-memory
tracks: [passive, guided, session-reference]
patches: [causal-memory-local]
