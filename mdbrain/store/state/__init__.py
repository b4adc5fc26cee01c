"""What mdbrain keeps for itself on one machine, outside git's history."""
