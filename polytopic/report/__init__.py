"""The HTML report, and the tables that only it needs."""
