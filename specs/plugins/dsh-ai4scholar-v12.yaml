kind: Plugin
name: dsh-ai4scholar-v12
description: >-
  P7. Papers and citations. V12 lists it with no version and did not run it; dsh-ai4scholar is the same plugin at the
  version that Hard-12 pins.
source:
  unpinned: npm dsh-ai4scholar
tracks: [default]
requiredEnv: [AI4SCHOLAR_API_KEY]
tools:
  search_papers: search
  search_semantic: search
  search_pubmed: search
  search_arxiv: search
  read_by_doi: fetch
  auto_cite: other
