kind: Plugin
name: dsh-science
description: >-
  P2. A research loop with versioned artifacts.
source:
  unpinned: npm dsh-science
repository: biociao/dsh-science
tracks: [default]
tools:
  literature_search: search
  paper_resolve: fetch
  artifact_save: file
  research_init: planning
  research_hypothesis: planning
  research_state: planning
