"""Translating a corpus, checking every reply, and ranking the result by quality."""
