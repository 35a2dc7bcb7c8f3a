kind: Benchmark
name: locomo-20
description: Twenty LoCoMo questions. Only the turns that hold each answer are said, so it tests saving and not searching.
protocol: memory
dataset:
  source:
    url: https://raw.githubusercontent.com/snap-research/locomo/3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376/data/locomo10.json
    sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
  licence: CC BY-NC 4.0, which asks for attribution and allows only non-commercial use
  credit: >-
    LoCoMo, by Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang: "Evaluating Very Long-Term Conversational Memory of
    LLM Agents", ACL 2024.
ranking:
  - metric: pass
  - {metric: pass, categories: [1-multi-hop]}
  - {metric: pass, categories: [2-temporal]}
locomo:
  # The file does not name its codes. These follow its authors' scoring program.
  categories:
    1: multi-hop
    2: temporal
    3: open-domain
    4: single-hop
    5: adversarial
  says: evidence
  # Where the data set's answer is a whole sentence or has a typing error, short terms stand in for it.
  questions:
    - {id: L01, conversation: conv-26, index: 82}
    - {id: L02, conversation: conv-30, index: 2}
    - {id: L03, conversation: conv-41, index: 65, all: [education, infrastructure]}
    - {id: L04, conversation: conv-42, index: 93}
    - {id: L05, conversation: conv-43, index: 71, answers: [Wolves]}
    - {id: L06, conversation: conv-44, index: 63}
    - {id: L07, conversation: conv-47, index: 68, answers: [dog walking, dog walkers]}
    - {id: L08, conversation: conv-48, index: 25, all: [Sapiens, Avalanche]}
    - {id: L09, conversation: conv-49, index: 83, answers: [new Prius, Prius]}
    - {id: L10, conversation: conv-50, index: 71, answers: [few months, several months]}
    - {id: L11, conversation: conv-26, index: 83, answers: [self-care]}
    - {id: L12, conversation: conv-30, index: 4, answers: [lost his job, job loss, laid off]}
    - {id: L13, conversation: conv-41, index: 1}
    - {id: L14, conversation: conv-42, index: 3, answers: [the week before 2022-01-21]}
    - {id: L15, conversation: conv-43, index: 12}
    - {id: L16, conversation: conv-44, index: 1}
    - {id: L17, conversation: conv-47, index: 18, all: [Name of the Wind, Stormlight, Kingkiller, Expanse]}
    - {id: L18, conversation: conv-41, index: 2}
    - {id: L19, conversation: conv-49, index: 16, answers: [self-checkout]}
    - {id: L20, conversation: conv-50, index: 13}
