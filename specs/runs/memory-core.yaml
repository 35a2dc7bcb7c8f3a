kind: Run
name: memory-core
description: dsh-mnemon on the eight core tasks, with a real model.
benchmark: memory-core
plugins: [dsh-mnemon]
controls: [in-context]
tracks: [passive, guided]
model: deepseek-flash
repeats: 3
settleSeconds: 45  # dsh-mnemon reviews a session once it has been idle for 30 s
budget:
  tokens: 10000000
