"""The classifier and the regressions."""
