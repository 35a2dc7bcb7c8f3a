kind: Plugin
name: dsh-deepresearch
description: >-
  P6. Sub-questions, evidence and coverage.
source:
  unpinned: github havingautism/dsh-deepresearch
repository: havingautism/dsh-deepresearch
tracks: [default]
