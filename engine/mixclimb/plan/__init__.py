"""Steps, their keys, and the pure planner that says which are wanted."""
