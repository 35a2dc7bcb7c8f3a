# Does a search plugin find answers that DSH's own search misses?
#   dsheval validate dsheval.yaml     check this file
#   dsheval apply dsheval.yaml        run it; after an edit, only what changed runs again
kind: Benchmark
name: local-questions
protocol: search
corpus: pages.jsonl                 # made-up pages that stand in for the web
limits: {seconds: 120, toolCalls: 8}
tasks:
  - id: in-the-snippet
    steps:
      - ask: In which year was the Larkmoor railway opened?
        expect:
          answers: [1894]           # any one of these
          sources: 1                # it must cite a page that opens
  - id: deep-in-the-page
    steps:
      - ask: How many arches has the Tarnwick viaduct?
        expect:
          answers: [23]
          sources: 1
---
kind: Run
name: first
benchmark: local-questions
plugins: [fixture-passages]         # a demo plugin; C0, DSH's own search, is always added
# The built-in model needs no key. It searches and cites what it quotes, which shows the plumbing and no more.
# For the real web, remove `corpus`, set DEEPSEEK_API_KEY, write `model: deepseek-flash`, and add
# `budget: {tokens: 2000000}`.
model: reference
