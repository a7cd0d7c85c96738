"""The text of learned.md: reading it however it was saved, and changing no more of it than we must."""
