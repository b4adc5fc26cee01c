"""The store's git repository, through dulwich."""
