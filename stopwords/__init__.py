"""One list of function words per language."""
