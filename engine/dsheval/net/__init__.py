"""The one guard for every address that a spec, a model or a plugin chooses."""
