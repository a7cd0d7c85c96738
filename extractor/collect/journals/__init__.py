"""The journals that OCAS skills leave, one JSON file for each run, as a source of turns."""
