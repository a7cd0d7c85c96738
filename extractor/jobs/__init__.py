"""The main job. `extract.py` is the whole of it, top to bottom."""
