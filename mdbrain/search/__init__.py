"""Finds memories by a query: ranking, and whether a prompt is about one at all."""
