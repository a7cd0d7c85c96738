"""Facts, the log of their changes, and learned.md in and out."""
