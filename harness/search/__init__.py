"""The search for parameters. Nothing here is ever given truth or outcomes."""
