"""Clustering that serves both containers."""
