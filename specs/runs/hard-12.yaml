kind: Run
name: hard-12
description: The search catalog, S1 to S8, each with the provider that it has when freshly installed.
benchmark: hard-12
plugins:
  - modsearch
  - anysearch-dsh
  - dsh-free-search
  - dsh-web-search-pro
  - dsh-web-tools
  - dsh-search-mcp
  - dsh-search-boost
  - dsh-ai4scholar
model: deepseek-flash
judge: deepseek-v4-pro
budget:
  tokens: 60000000
