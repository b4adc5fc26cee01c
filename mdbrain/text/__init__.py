"""What is done with any text: its terms, its fingerprint, and what must not be kept of it."""
