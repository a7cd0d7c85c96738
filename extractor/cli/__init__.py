"""Parses arguments, calls one function and prints. The only place that turns errors into exit codes."""
