"""Turns a source's bytes into messages for the store. It never opens the store, so it can run in other processes."""
