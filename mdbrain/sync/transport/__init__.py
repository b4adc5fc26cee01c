"""Moves objects to and from the remote."""
