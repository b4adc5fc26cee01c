"""What a shell line would run, and which files that touches. Only `lines.py` loads the parser."""
