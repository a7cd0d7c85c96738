"""The memory as several machines share it: their logs, the rule that merges them, and copies of learned.md."""
