"""OCAS journals in a run: which are read, which get a second chance, and the one that the run leaves."""
