"""What the memory and its runs look like from outside: status, metrics and evaluation."""
