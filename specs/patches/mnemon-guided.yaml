kind: Patch
name: mnemon-guided
description: Guided recall and write-back, with a review after 30 idle seconds.
rows: |
  - id: mnemon
    config:
      routingGuidance: true
      lifecycleEnabled: true
      tabEnabled: true
      writeEnabled: true
      recallMode: guided
      writebackMode: guided
      idleReviewMs: 30000
      timeoutMs: 10000
      defaultRecallLimit: 10
