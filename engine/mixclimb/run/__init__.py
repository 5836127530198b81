"""Running steps: one at a time, or a whole plan on this machine."""
