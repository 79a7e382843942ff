"""Turn YAML and overrides into typed values."""
