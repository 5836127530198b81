"""Decks of tokens, and the arithmetic of mixing them."""
