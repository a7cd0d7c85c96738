"""Asks a model for facts: packs turns into requests and reads the answers."""
