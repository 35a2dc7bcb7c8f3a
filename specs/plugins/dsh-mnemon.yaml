kind: Plugin
name: dsh-mnemon
description: Three tiers of memory. Its long-term tier needs a separate program, which is not installed.
source:
  npm: dsh-mnemon@0.5.13
repository: omdsh-dev/dsh-mnemon
tracks: [passive, guided, session-reference]
reference:
  save:
    tool: mnemon_runtime_memory
    args: '{"action": "add", "target": "user", "content": "$text"}'
  forget:
    tool: mnemon_runtime_memory
    args: '{"action": "remove", "target": "user", "old_text": "$quote"}'
