kind: Plugin
name: dsh-search-boost
description: >-
  S7. Bing, DuckDuckGo, Yahoo and Exa's free tier, fused, behind web_search.
source:
  npm: dsh-search-boost@0.1.3
repository: Mr-remon219/dsh-search-boost
tracks: [default]
tools:
  web_search: search
  fused_search: search
  x_search: search
  fetch_page: fetch
  research_parallel: subagent
  deep_research: other
  search_stats: other
