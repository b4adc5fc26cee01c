"""Recognises secrets and what is off the record. `store/gate.py` acts on what they find."""
