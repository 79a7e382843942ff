"""What a run leaves in its local folder."""
