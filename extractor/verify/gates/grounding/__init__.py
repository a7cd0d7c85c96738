"""The grounding gate: the cited turns say this, and nothing in them takes it back. gate.py lists the checks."""
