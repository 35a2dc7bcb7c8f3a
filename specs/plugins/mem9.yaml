kind: Plugin
name: mem9
description: A hosted memory service. It offers no namespace for each trial, so it is measured but not ranked.
source:
  npm: '@mem9/dsh-plugin@0.1.0'
  integrity: sha512-xQhklYKwJad7Cy6EODPhjWqqtLP8nW1R8xry4Vjf1VJTh5GinX1ip+Pbz50lvV+lM4ICDi1cUWVO6YL8UcM3xg==
repository: mem9-ai/mem9
tracks: [passive, guided]
requiredEnv: [MEM9_API_KEY]
network: [api.mem9.ai]
remoteState: {}
