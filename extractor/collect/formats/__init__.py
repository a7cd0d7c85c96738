"""One reader for each transcript format. A new one is a file here and a name in `formats.readers`."""
