kind: Plugin
name: dsh-free-search
description: >-
  S3. Keyless Bing, then other engines, behind web_search. Its tool names were read at 0.4.12.
source:
  npm: dsh-free-search@0.4.17
repository: DDDMUC/dsh-free-search
tracks: [default]
tools:
  web_search: search
  advanced_search: search
  platform_search: search
  free_search_test: other
