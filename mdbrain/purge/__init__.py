"""Erases a memory from the files, the history and every clone. `store/purge/` has the stored format."""
