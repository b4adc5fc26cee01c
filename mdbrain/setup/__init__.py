"""The first day in one command: finds what there is to connect, trust and import, does it, and shows that it works."""
