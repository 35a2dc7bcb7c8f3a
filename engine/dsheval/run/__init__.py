"""Doing the steps of a plan."""
