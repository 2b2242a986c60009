"""What every part shares: base classes, names, types, files, threads and progress."""
