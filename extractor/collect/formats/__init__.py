"""From a file's bytes to lines, and a reader for each program's records. `detection` lists the readers."""
