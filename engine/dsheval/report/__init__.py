"""Summaries of records, and their renderings."""
