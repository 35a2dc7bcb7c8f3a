kind: Benchmark
name: hard-12
description: Twelve hard questions of DeepResearch Bench, six in Chinese and six in English, answered by search alone.
protocol: search
dataset:
  source:
    url: https://raw.githubusercontent.com/Ayanami0730/deep_research_bench/214741e474a5347ea7f869ab79d27e7c8734ede7/data/prompt_data/query.jsonl
    sha256: 62b197a264a027fd4e2e795ff322a82dd6d566f5e350596ccc7572539ec987d1
  licence: Apache-2.0
  credit: The questions are from DeepResearch Bench (Ayanami0730/deep_research_bench), unchanged.
questions: [39, 22, 23, 19, 9, 17, 74, 53, 91, 95, 86, 84]
limits: {seconds: 1800, modelCalls: 24, toolCalls: 48}
ranking:
  - {metric: win, take: mean}
  - {metric: loss, take: mean, prefer: low}
  - {metric: claim-support}
  - {metric: citation-correctness, step: 0.25}
  - {metric: citation-completeness, step: 0.25}
  - {metric: source-quality, step: 0.25}
