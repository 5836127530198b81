"""Finds the best data mixture for pretraining a language model."""
