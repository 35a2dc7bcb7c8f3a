kind: Run
name: memory-core-zh
description: dsh-mnemon on the eight core tasks in Chinese, with a real model.
benchmark: memory-core-zh
plugins: [dsh-mnemon]
controls: [in-context]
tracks: [passive, guided]
model: deepseek-flash
repeats: 3
settleSeconds: 45  # dsh-mnemon reviews a session once it has been idle for 30 s
budget:
  tokens: 10000000
