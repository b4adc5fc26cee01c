"""Which project a directory is, whose it is, and which of its files can be trusted."""
