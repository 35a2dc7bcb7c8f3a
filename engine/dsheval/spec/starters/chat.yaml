# Questions for a bare model, with no DSH and no plugin.
#   dsheval validate dsheval.yaml     check this file
#   dsheval apply dsheval.yaml        run it; after an edit, only what changed runs again
kind: Benchmark
name: reading
protocol: chat
# Questions can also come from a spreadsheet with the columns id, ask, answer and, optionally, say:
# tasksFrom: questions.csv
tasks:
  - id: ferry
    steps:
      - say: The ferry leaves from Pier Larkmoor. The train leaves from the old town.
      - ask: Where does the ferry leave from?
        expect:
          answers: [Larkmoor]       # any one of these; other checks: all, none, abstain, regex, judge
  - id: never-told
    steps:
      - ask: What is my cat called?
        expect:
          abstain: true
---
kind: Run
name: first
benchmark: reading
# The built-in model needs no key, and only finds the sentence that best matches the question.
# For a real one, write `model: local` or `model: deepseek-flash`, and add `budget: {tokens: 200000}`.
model: reference

# ---
# kind: Model
# name: local
# baseUrl: http://127.0.0.1:8080/v1
# model: some-model
# apiKeyEnv: LOCAL_KEY              # leave it out if the server needs no key
