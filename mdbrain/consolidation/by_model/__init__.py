"""Asks a model how to tidy the store, and checks what it proposes."""
