"""How far a partition can be trusted, judged from the features alone."""
