"""Finds what keeps the nightly job from working, and repairs the store and learned.md."""
