"""Copies of the memory in other programs. They follow the change log."""
