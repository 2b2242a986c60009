"""Lookup table regression: the paper's monotone blocks, and their noise-tolerant successor."""
