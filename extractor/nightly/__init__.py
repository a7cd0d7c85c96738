"""The main job. `job.py` is the whole of it, top to bottom."""
