"""Using the memory: recall, why and the brief, and the count of how often that happens."""
