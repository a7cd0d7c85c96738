"""The gates that every candidate passes, and reconciling with memory."""
