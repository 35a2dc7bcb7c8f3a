"""YAML specs, read and typed. Nothing here starts a process or opens a connection."""
