"""The Kubernetes operator: runs what the planner wants as Jobs."""
