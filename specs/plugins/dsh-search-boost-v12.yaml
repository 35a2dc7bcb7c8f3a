kind: Plugin
name: dsh-search-boost-v12
description: >-
  P5. Search over several engines, and page fetch. V12 did not record its version; dsh-search-boost is the same plugin
  at the version that Hard-12 pins.
source:
  unpinned: npm dsh-search-boost
tracks: [default]
tools:
  web_search: search
  fused_search: search
  x_search: search
  fetch_page: fetch
  research_parallel: subagent
  deep_research: other
  search_stats: other
