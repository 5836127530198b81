"""What a running step uses."""
