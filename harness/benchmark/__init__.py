"""Compare stored runs. Nothing here fits anything."""
