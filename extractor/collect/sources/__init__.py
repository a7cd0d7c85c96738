"""Which files are there to read, and to which agent or project each session belongs."""
