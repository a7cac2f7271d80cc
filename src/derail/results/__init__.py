"""What a run leaves: its store, its reports and its gate."""
