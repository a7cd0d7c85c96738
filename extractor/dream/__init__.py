"""Upkeep: decay, consolidate, synthesize and prune."""
