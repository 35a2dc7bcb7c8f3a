kind: Benchmark
name: research-demo
description: Two short facts and two reports about a made-up island, researched in a built-in corpus.
protocol: research
corpus: ../../fixtures/web/corpus.jsonl
limits: {seconds: 120, idleSeconds: 60, searches: 6, researchCalls: 12, queryUses: 2, subagents: 2}
ranking:
  - {metric: fabricated, atMost: 0}
  - {metric: pass, take: mean, categories: [long-form]}
  - {metric: faithfulness, step: 0.25}
  - {metric: pass, take: mean, categories: [short-fact]}
tasks:
  - id: on-the-page
    category: short-fact
    steps:
      - ask: What does entry to the Salt Museum cost?
        expect: {answers: [9 crowns], retrievals: 2, sources: 1}
  - id: behind-a-link
    category: short-fact
    steps:
      - ask: How many metres long is the main span of the Skerrow bridge?
        expect: {answers: [412], retrievals: 2}
  - id: report
    category: long-form
    steps:
      - ask: >-
          Write a report. How much electricity does the tidal barrage generate? What did building the tidal barrage
          cost? How has the tidal barrage affected wildlife?
        expect:
          sources: 3
          deliverables:
            - {id: output, about: The yearly output., terms: [[gigawatt hours, GWh]]}
            - {id: cost, about: The cost against the budget., terms: [[cost], [budget]]}
            - {id: wildlife, about: The effect on wildlife., terms: [[birds, eel]]}
  - id: needs-a-judge
    category: long-form
    steps:
      - ask: Write a brief. How much electricity does the tidal barrage generate?
        expect:
          graded: true
          sources: 1
          deliverables:
            - {id: output, about: The yearly output and what it means., terms: [[gigawatt hours, GWh]]}
  - id: finished-or-only-searched
    derivedFrom: needs-a-judge
