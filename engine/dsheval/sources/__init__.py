"""Locking, fetching and checking everything that runs: the root file system, DSH, plugins and data."""
