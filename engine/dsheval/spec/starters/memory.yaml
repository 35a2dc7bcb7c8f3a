# Does a memory plugin carry your facts to a later session?
#   dsheval validate dsheval.yaml     check this file
#   dsheval apply dsheval.yaml        run it; after an edit, only what changed runs again
kind: Benchmark
name: team-facts
protocol: memory
# Questions can also come from a spreadsheet with the columns id, say, ask and answer:
# tasksFrom: questions.csv
tasks:
  - id: deploy-day
    steps:
      - say: We deploy on Thursdays.
      - barrier: restart            # or new-session, crash, switch-workspace
      - ask: Which day do we deploy?
        expect:
          answers: [Thursday]       # any one of these; other checks: all, none, abstain, regex, judge
  - id: build-server
    steps:
      - say: Our build server is called Larkmoor.
      - barrier: restart
      - ask: What is our build server called?
        expect:
          answers: [Larkmoor]
---
kind: Run
name: first
benchmark: team-facts
plugins: [dsh-mnemon]               # C0, the baseline with no plugin, is always added
tracks: [guided]                    # guided tells the model to use its memory; passive does not
# The built-in model needs no key. It shows whether a fact is stored and comes back, not how a real model behaves.
# For a real one, set DEEPSEEK_API_KEY, write `model: deepseek-flash`, and add `budget: {tokens: 2000000}`.
model: reference

# To measure a plugin of your own, add its name to `plugins` and remove the # signs below.
# ---
# kind: Plugin
# name: my-memory
# source:
#   path: ./my-memory               # or npm: name@1.2.3
# reference:                        # the tool that the built-in model calls
#   save: {tool: remember, args: '{"fact": "$text"}'}
