"""The only way out of a sandbox: model calls, search and the web, metered and logged."""
