kind: Plugin
name: dsh-memento
description: Memory in SQLite, written with approval and shown in the system prompt.
source:
  npm: dsh-memento@0.5.0
  integrity: sha512-L34OEFfD8fOCjPFYUt2bYbAS1z44HeC25m3tZN0ePyAvXbNc6Kx/hbm7bDvnCoqwGZoWJt+Erp2zTeHFRh/VlA==
repository: PerryLink/dsh-memento
tracks: [passive, guided]
reference:
  save:
    tool: memory
    args: '{"action": "add", "track": "user", "scope": "user-global", "text": "$text"}'
