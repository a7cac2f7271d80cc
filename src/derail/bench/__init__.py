"""The bench: all that measures. Nothing in production imports it."""
