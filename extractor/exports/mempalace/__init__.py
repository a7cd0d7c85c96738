"""Files the facts in MemPalace. The way in is `follow.update_palace`."""
