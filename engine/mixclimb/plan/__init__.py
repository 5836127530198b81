"""The pure planner: from a spec and its finished steps, it works out which steps are wanted next."""
