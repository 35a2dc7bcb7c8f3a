kind: Plugin
name: dsh-search-mcp
description: >-
  S6. Tavily over MCP, behind web_search.
source:
  github: gxpppp/dsh-search-mcp@d9888e161ac6e888651a639edd1fb5725d9c6e86
repository: gxpppp/dsh-search-mcp
tracks: [default]
requiredEnv: [TAVILY_API_KEY]
tools:
  web_search: search
