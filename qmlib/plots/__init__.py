"""Functions that draw on a Matplotlib Axes."""
