"""Is the memory used? Four measures, a verdict, and a page that shows them."""
