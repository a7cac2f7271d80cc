"""Give stored trials new verdicts."""
