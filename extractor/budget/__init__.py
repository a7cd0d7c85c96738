"""The daily cap: prices, estimates, and the ledger that holds spend to it."""
