kind: Plugin
name: fixture-link-reader
description: >-
  A demo plugin. It reads a page together with the pages that it links to.
source:
  path: ../../fixtures/web/link-reader
tracks: [default]
reference:
  fetch:
    tool: read_with_links
    args: '{"url": "$text"}'
