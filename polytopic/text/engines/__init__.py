"""spaCy, Stanza and UDPipe in place of the built-in tokeniser and tagger."""
