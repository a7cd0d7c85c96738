"""How well each fact answers a query, by its words and by its meaning."""
