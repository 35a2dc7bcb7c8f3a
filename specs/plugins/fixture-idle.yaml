kind: Plugin
name: fixture-idle
description: >-
  A demo plugin whose one tool is of no use, so that it is never called.
source:
  path: ../../fixtures/web/idle
tracks: [default]
tools:
  research_notes: planning
