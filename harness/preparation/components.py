from harness.geometry.components import leading_scores, principal_axes

__all__ = ["leading_scores", "principal_axes"]
