"""Answers, judges, costs and statistics."""
