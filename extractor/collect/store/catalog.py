from os import fsdecode as path_of

__all__ = ["path_of"]
