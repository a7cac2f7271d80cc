"""Turn a run folder into pass, fail or inconclusive, for CI, and show what changed since another."""
