"""The scaffolding gate: true to its lines, and still not worth keeping. gate.py lists the checks."""
