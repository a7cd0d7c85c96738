"""The ways in which other programs reach the memory."""
