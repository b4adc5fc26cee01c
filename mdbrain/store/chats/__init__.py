"""What this machine keeps of each chat, outside git's history."""
