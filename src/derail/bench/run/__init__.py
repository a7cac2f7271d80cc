"""Plan trials, execute them within limits, and store their records."""
