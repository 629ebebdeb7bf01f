"""One folder per language: rules, connector words and tagger weights."""
