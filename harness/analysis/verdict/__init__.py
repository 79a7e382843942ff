"""Whether there are groups at all, judged from the features alone."""
