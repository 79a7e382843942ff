"""The frozen values that cross the layers, and the conventions that all of them share."""
