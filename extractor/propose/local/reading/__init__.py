"""Reads turns as clauses with cues, so that code can choose the few sentences that the small model has time for."""
