"""Checks of one plugin release: its package, its build, and what it does in a real DSH."""
