"""What `mixclimb plan` shows."""
