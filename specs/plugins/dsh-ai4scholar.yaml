kind: Plugin
name: dsh-ai4scholar
description: >-
  S8. Academic search on paid credits, so a poor fit for general questions. Only 6 of its 38 tools are declared here,
  from its README at another commit.
source:
  npm: dsh-ai4scholar@0.3.3
repository: literaf/dsh-ai4scholar
tracks: [default]
requiredEnv: [AI4SCHOLAR_API_KEY]
tools:
  search_papers: search
  search_semantic: search
  search_pubmed: search
  search_arxiv: search
  read_by_doi: fetch
  auto_cite: other
