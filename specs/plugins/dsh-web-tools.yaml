kind: Plugin
name: dsh-web-tools
description: >-
  S5. Exa behind web_search and web_fetch. Its later release 0.2.0 reads WEB_TOOLS_EXA for the key.
source:
  github: A3Boy/dsh-web-tools@976a6a1e0a4ce6efd977a51276cca6e1c1ed0bea
repository: A3Boy/dsh-web-tools
tracks: [default]
requiredEnv: [EXA_API_KEY]
tools:
  web_search: search
  web_fetch: fetch
