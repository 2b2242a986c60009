"""What the notebooks stand on: data sets, the scorecard, the runner and the command line."""
