"""Rechecks and explains every locked source."""
