"""The result that every method returns, and the ranking of its terms."""
