"""The arithmetic behind a summary."""
