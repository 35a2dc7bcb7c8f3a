kind: Plugin
name: graph-memory
description: A knowledge graph built from conversations.
source:
  url: https://github.com/adoresever/graph-memory/archive/443e6ccb9d1d37169404977199398f4b4935c4fc.tar.gz
  sha256: 44404026dd1594d0d047a5830131d7d27aaf08802c95dd2c5fbdedfb500c0790
repository: adoresever/graph-memory
tracks: [passive, guided]
