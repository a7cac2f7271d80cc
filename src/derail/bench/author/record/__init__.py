"""`derail record`: from a user's traces or servers to a suite file."""
