"""Ichino's quantile method, and Wasserstein statistics on the same tables."""
