"""What every other part stands on: records, settings, errors, the clock and the store."""
