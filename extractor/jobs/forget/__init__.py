"""Erasing a fact or a session from every file of ours, for good."""
