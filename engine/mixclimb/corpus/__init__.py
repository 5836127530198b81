"""Reading documents, and turning them into tokens."""
