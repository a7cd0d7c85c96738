"""The gates, in order: schema, confidence, concrete, citation, grounding, scaffolding, echo, secret.

A gate returns why a fact fails, or None. Schema and citation return what they have read, and raise ValueError.
"""
