"""Reading tables from files and DataFrames, in the layouts of docs/input.md."""
