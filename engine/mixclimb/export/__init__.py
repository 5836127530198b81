"""Writing a mixture as a data set."""
