kind: Patch
name: causal-memory-local
description: A store in DSH's home, and an error if the program is missing.
rows: |
  - id: causal-memory-plugin
    config:
      dbPath: !!js dshHomePath('causal-memory/causal.db')
      failOnStartupError: true
