"""Distances, graphs and trees that fits share, and the kernels that compute them."""
