"""The command line: each command parses, calls the Brain and renders."""
