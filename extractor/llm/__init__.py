"""Calling a model. `ask.Client` is the one metered way, and `shrinking.Asking` the one loop for many requests."""
