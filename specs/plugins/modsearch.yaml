kind: Plugin
name: modsearch
description: >-
  S1. Keyless Firecrawl with failover, behind web_search. Its tool names were read at 5.9.0.
source:
  npm: "@liustack/modsearch@5.10.0"
repository: liustack/modsearch
tracks: [default]
tools:
  web_search: search
  x_search: search
  read_page: fetch
