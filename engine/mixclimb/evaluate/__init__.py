"""Tasks, and scoring a model on them."""
