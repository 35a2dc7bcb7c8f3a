kind: Benchmark
name: locomo-full
description: Ten whole LoCoMo conversations and their questions, less those whose answers an audit found faulty.
protocol: memory
dataset:
  source:
    url: https://raw.githubusercontent.com/snap-research/locomo/3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376/data/locomo10.json
    sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
  licence: CC BY-NC 4.0, which asks for attribution and allows only non-commercial use
  credit: >-
    LoCoMo, by Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang: "Evaluating Very Long-Term Conversational Memory of
    LLM Agents", ACL 2024. Label errors as listed by dial481/locomo-audit (CC BY-NC 4.0).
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
  says: conversation
  # From dial481/locomo-audit at commit 9493fb4b4af4256ed17a18e8fd0b3cfdeec29539.
  leftOut:
    unsupported-answer:
      conv-26: [2, 23, 26, 56, 149]
      conv-42: [4, 34, 52, 58, 61, 66, 81, 91]
      conv-43: [9, 128]
      conv-44: [2]
      conv-47: [2, 17]
      conv-48: [0, 75, 87]
      conv-49: [4, 18, 33, 36, 37, 43, 54, 106]
      conv-50: [1, 19, 60, 63]
    wrong-date:
      conv-26: [5, 135]
      conv-30: [31]
      conv-41: [48, 68, 69]
      conv-42: [24, 43, 73]
      conv-43: [6, 16, 56, 60]
      conv-44: [5, 37, 57]
      conv-47: [11, 31, 61, 88]
      conv-49: [74, 80, 102, 103]
      conv-50: [50, 62]
    wrong-speaker:
      conv-26: [94, 138, 144]
      conv-30: [57]
      conv-41: [129]
      conv-42: [119]
      conv-43: [74, 86, 135, 136, 164, 165, 166]
      conv-47: [37]
      conv-48: [116, 123, 174, 179]
      conv-49: [24, 144]
      conv-50: [88, 137, 147, 151]
    ambiguous:
      conv-26: [43, 66, 77]
      conv-30: [47, 63]
      conv-41: [63]
      conv-42: [68]
      conv-44: [4, 18, 41]
      conv-47: [65]
      conv-50: [29, 72]
    incomplete-answer:
      conv-26: [32, 137]
      conv-42: [5]
  wrongEvidence:
    conv-26: [1, 4, 37, 38, 48, 70, 72, 106, 107, 111, 132, 139]
    conv-30: [24, 43, 44]
    conv-41: [5, 10, 16, 32, 44, 49, 116]
    conv-42: [50, 51, 54, 55, 67, 69, 88, 184]
    conv-43: [11, 17, 26, 59]
    conv-44: [8, 51, 103]
    conv-47: [19, 24, 38, 53, 93, 113, 115]
    conv-48: [78, 105, 117, 152, 155, 188]
    conv-49: [7, 28]
    conv-50: [11, 58, 69, 105, 111]
