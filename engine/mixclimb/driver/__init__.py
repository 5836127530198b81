"""What both executors do around the planner: they read the store before it, and write to it after."""
