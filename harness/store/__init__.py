"""What a run leaves behind: its folder, its formats and its entry in MLflow."""
