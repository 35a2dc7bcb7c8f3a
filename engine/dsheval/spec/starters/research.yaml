# Does a research plugin give better reports than DSH alone?
#   dsheval validate dsheval.yaml     check this file
#   dsheval apply dsheval.yaml        run it; after an edit, only what changed runs again
kind: Benchmark
name: local-research
protocol: research
corpus: pages.jsonl                 # made-up pages that stand in for the web
limits: {seconds: 120, searches: 6, researchCalls: 12}
tasks:
  - id: viaduct
    category: short-fact
    steps:
      - ask: How many arches has the Tarnwick viaduct?
        expect:
          answers: [23]             # any one of these
          sources: 1                # it must cite a page that opens
  - id: mill
    category: long-form
    steps:
      - ask: Write a report. How much flour does the Pellworth mill grind? What did restoring the Pellworth mill cost?
        expect:
          sources: 2
          deliverables:             # what the report must hold: one term of each group
            - {id: output, about: The yearly output., terms: [[tonnes, tons]]}
            - {id: cost, about: The cost of the restoration., terms: [[crowns]]}
---
kind: Run
name: first
benchmark: local-research
plugins: [fixture-link-reader]      # a demo plugin; C0, DSH with no plugin, is always added
# The built-in model needs no key. It searches and cites what it quotes, which shows the plumbing and no more.
# For the real web, remove `corpus`, set DEEPSEEK_API_KEY, write `model: deepseek-flash`, and add
# `budget: {tokens: 2000000}`.
model: reference
