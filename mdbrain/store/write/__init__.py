"""The one write path, from a transaction to files on disk."""
