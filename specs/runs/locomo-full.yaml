kind: Run
name: locomo-full
description: dsh-mnemon on 200 questions drawn from ten whole LoCoMo conversations, with a real model.
benchmark: locomo-full
plugins: [dsh-mnemon]
controls: [in-context]
tracks: [passive, guided]
model: deepseek-flash
sample: 200
judge: deepseek-flash
settleSeconds: 45  # dsh-mnemon reviews a session once it has been idle for 30 s
budget:
  tokens: 60000000
