"""Which of a session's records are turns, by the same rules for every format."""
