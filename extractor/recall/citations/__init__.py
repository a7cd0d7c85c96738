"""Is the memory used? Which facts were put before an agent (surfaced), and which its replies then used (cited)."""
