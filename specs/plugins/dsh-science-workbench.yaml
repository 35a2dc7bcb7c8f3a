kind: Plugin
name: dsh-science-workbench
description: >-
  P8. Notebook cells, figures and snapshots of the environment.
source:
  unpinned: npm dsh-science-workbench
repository: poplarity/dsh-science-workbench
tracks: [default]
