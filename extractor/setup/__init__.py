"""`extractor init`: from an install to a scheduled job whose facts the agents find, and back."""
