"""Loaders, downloads and synthetic sets."""
