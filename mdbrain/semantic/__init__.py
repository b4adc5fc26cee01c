"""Embeds memories and prompts with a sentence model. It needs the extra `mdbrain[semantic]`."""
