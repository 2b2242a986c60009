"""Calculations that serve one notebook only, each named after it."""
