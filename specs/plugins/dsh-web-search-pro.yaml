kind: Plugin
name: dsh-web-search-pro
description: >-
  S4. Several engines as tools of its own; web_search stays DSH's. Its tool names were read at 0.1.4.
source:
  npm: dsh-web-search-pro@0.1.8
repository: anweat/dsh-web-search-pro
tracks: [default]
companions:
  - npm: "@anweat/dsh-browser@0.1.8"
tools:
  web_search_pro: search
  web_platform_search: search
  web_fetch_pro: fetch
  web_exa_contents: fetch
  web_snapshot: fetch
  web_history: other
  web_cache_clear: other
  web_rule: other
  web_search_stats: other
  web_backend_status: other
  web_deps: other
