"""Erasing versions from history, in a way that every clone can repeat."""
