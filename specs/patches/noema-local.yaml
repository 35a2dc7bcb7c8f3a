kind: Patch
name: noema-local
description: A store in DSH's home that imports nothing and accepts new memories.
rows: |
  - id: dsh-noema
    config:
      noemaRoot: !!js dshHomePath('noema')
      importEnabled: false
      importOnStartup: false
      importWorkspaceFiles: false
      acceptByDefault: true
      guidance: true
