"""Run jobs: compute what is missing, keep it on disk, and log it."""
