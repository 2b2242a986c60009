"""What `qmlib analyze` and its two template notebooks are made of."""
