kind: Plugin
name: dsh-scholar
description: >-
  P3. Resumable projects, an evidence ledger and experiments. It was written for DSH 0.1.1-rc.2.
source:
  github: lzszq/dsh-scholar@db9239cbd29e8726487de639cb7d3fdb0ed46b4e
repository: lzszq/dsh-scholar
tracks: [default]
platforms: [linux]
needs: [a build from source, Node 24, a Docker engine]
