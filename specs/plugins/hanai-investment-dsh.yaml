kind: Plugin
name: hanai-investment-dsh
description: >-
  P1. Investment research with versioned reports. It was written for DSH 0.1.1-rc.2.
source:
  github: hancao97/hanai-investment-dsh@79fdfc12acf19902213f082ccb7b7ad522ff6ccb
repository: hancao97/hanai-investment-dsh
tracks: [default]
needs: [a build from source and its own profile installer, Node 24]
