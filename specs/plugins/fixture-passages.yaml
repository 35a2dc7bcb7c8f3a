kind: Plugin
name: fixture-passages
description: >-
  A demo plugin. It opens each search result, drops dead links and returns the page's nearest passage.
source:
  path: ../../fixtures/web/passages
tracks: [default]
reference:
  search:
    tool: passage_search
    args: '{"query": "$text"}'
