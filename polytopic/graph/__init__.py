"""The term graph and its communities."""
