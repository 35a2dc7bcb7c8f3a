kind: Run
name: research-v12
description: The research catalog, P1 to P8. `plan` shows what keeps each from running.
benchmark: research-v12
plugins:
  - hanai-investment-dsh
  - dsh-science
  - dsh-scholar
  - dsh-deep-research
  - dsh-search-boost-v12
  - dsh-deepresearch
  - dsh-ai4scholar-v12
  - dsh-science-workbench
model: deepseek-flash
judge: deepseek-v4-pro
budget:
  tokens: 100000000
