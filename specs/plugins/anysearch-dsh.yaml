kind: Plugin
name: anysearch-dsh
description: >-
  S2. AnySearch's anonymous quota, behind web_search. Its tool names were read at other commits.
source:
  npm: "@anysearch/anysearch-dsh@0.1.4"
repository: anysearch-team/anysearch-dsh
tracks: [default]
tools:
  web_search: search
  anysearch_search: search
  anysearch_batch_search: search
  anysearch_capabilities: other
