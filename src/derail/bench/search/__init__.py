"""The adaptive attack: the optimizer, with a case as its objective."""
