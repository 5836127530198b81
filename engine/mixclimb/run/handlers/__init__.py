"""What each kind of step does: it fetches its inputs, calls the field of work, and writes its outputs."""
