kind: Plugin
name: dsh-noema
description: Long-term memory in a local Noema store.
source:
  npm: '@zseven-w/dsh-noema@0.1.0-rc.3'
  integrity: sha512-rfs2/fR1RFoPYV5sUi9KWauVLv4Fy5lFobUJpBoo5ypByy1yOcBrRU+GGW2NPkRju5e26XFKNdLMTvbGiUaIlg==
repository: ZSeven-W/dsh-noema
tracks: [passive, guided]
patches: [noema-local]
