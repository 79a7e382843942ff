"""A benchmark harness for clustering."""
