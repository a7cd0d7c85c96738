"""Turns AI agents' transcripts into checked, cited facts."""
