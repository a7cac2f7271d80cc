"""Write suites: from traces, or with a model."""
