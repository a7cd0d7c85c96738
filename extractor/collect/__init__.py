"""Transcripts in, clean and redacted turns out."""
