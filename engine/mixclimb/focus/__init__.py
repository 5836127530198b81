"""Chooses the documents that serve a set of tasks."""
