"""Texts to tokens, and tokens to terms."""
