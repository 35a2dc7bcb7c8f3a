kind: Plugin
name: mnemon
description: Mnemon's own wrapper around the dsh-mnemon package.
source:
  url: https://github.com/mnemon-dev/mnemon/archive/2ccd7b41c5562a194c666173db598509a528f033.zip
  sha256: 05be025c39e38b1dd3b2e652953076e14617390d09190bd31e995034c3fea8ef
repository: mnemon-dev/mnemon
tracks: [passive, guided]
env:
  MNEMON_DATA_DIR: /home/dsh/.dsh/mnemon
patches: [mnemon-guided]
reference:
  save:
    tool: mnemon_runtime_memory
    args: '{"action": "add", "target": "user", "content": "$text"}'
