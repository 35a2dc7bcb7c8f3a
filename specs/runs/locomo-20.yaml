kind: Run
name: locomo-20
description: dsh-mnemon on twenty LoCoMo questions, with a real model.
benchmark: locomo-20
plugins: [dsh-mnemon]
controls: [in-context]
tracks: [passive, guided]
model: deepseek-flash
settleSeconds: 45  # dsh-mnemon reviews a session once it has been idle for 30 s
budget:
  tokens: 5000000
