"""Whether a new fact repeats, replaces or merely resembles one that is known."""
