"""Give new rows the clusters of an earlier run."""
