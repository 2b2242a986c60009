"""What every part shares: the containers' base, names, checks, types, threads and progress."""
