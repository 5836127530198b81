"""The resources that users write, and the outcomes that they read."""
