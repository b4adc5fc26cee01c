"""A chat's life, the same for every host."""
