"""The frozen values that cross the layers."""
