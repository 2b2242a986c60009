"""What the notebooks stand on: chapters, the scorecard, the runner and the command line."""
