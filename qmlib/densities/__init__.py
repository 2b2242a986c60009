"""Vovan's cluster width of densities, and the clustering methods built on it."""
