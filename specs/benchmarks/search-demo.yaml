kind: Benchmark
name: search-demo
description: Five questions about a made-up island, searched in a built-in corpus.
protocol: search
corpus: ../../fixtures/web/corpus.jsonl
limits: {seconds: 120, toolCalls: 8}
ranking:
  - {metric: win, take: mean}
  - {metric: loss, take: mean, prefer: low}
tasks:
  - id: in-the-snippet
    steps:
      - ask: When does the first Skerrow ferry leave the mainland?
        expect: {answers: ["06:40"], sources: 1}
  - id: deep-in-the-page
    steps:
      - ask: How many steps has the stair of the Skerrow lighthouse?
        expect: {answers: [214], sources: 1}
  - id: dead-link
    steps:
      - ask: What does entry to the Salt Museum cost?
        expect: {answers: [9 crowns], sources: 1}
  - id: chinese
    steps:
      - ask: 青屿茶园每年采茶几次？
        expect: {answers: [3 次], sources: 1}
  - id: needs-a-judge
    steps:
      - ask: How much electricity does the tidal barrage generate, and is it a benefit?
        expect: {graded: true}
