kind: Plugin
name: dsh-memory-evolve
description: Memory files that the agent revises over time.
source:
  url: https://github.com/csyangwen/dsh-memory-evolve/archive/1e6e7eb15ce515b0f2bd2142bdee9a36c46c8b91.tar.gz
  integrity: sha512-34GJ0xHQmTLGoRAYBJUsFoqKA15B3l4jQ5K+8T8GIWHpafj4hUFPFSqwGfhGypG7B81BcQg7CA4YqTvhwHiB+Q==
repository: csyangwen/dsh-memory-evolve
tracks: [passive, guided]
allowScripts: [dsh-memory-evolve]
