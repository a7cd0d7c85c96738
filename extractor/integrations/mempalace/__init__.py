"""Files the facts in MemPalace. `follow.py` is the whole of it."""
