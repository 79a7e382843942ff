"""Data sets: each is one function that returns a Cohort."""
