kind: Plugin
name: dsh-deep-research
description: >-
  P4. An adaptive research loop. V12 tested it with a patch that is not public, which renamed the service workflows to
  workflowEngine; give your own under source.diffs.
source:
  unpinned: github omdsh-dev/dsh-deep-research
repository: omdsh-dev/dsh-deep-research
tracks: [default]
needs: [a build from source, Node 24]
tools:
  deep_research: subagent
