"""Run the benchmark, or the named rows or parts of it, and print Markdown tables."""

import argparse
import platform
from pathlib import Path
from tempfile import TemporaryDirectory

import peers
import scale
import startup
import timings
from joblib import cpu_count

PARTS = (peers, timings, startup, scale)


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    names = [each.__name__ for part in PARTS for each in (part, *part.ROWS)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(names)}")
    wanted = set(parser.parse_args().rows or names)
    if unknown := wanted - set(names):
        parser.error(f"There is no row {unknown.pop()!r}. Choose from {', '.join(names)}.")
    print(f"{cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for part in PARTS:
        rows = [row for row in part.ROWS if wanted & {part.__name__, row.__name__}]
        if rows:
            print()
            print_row(part.HEADER)
            print_row(["---"] * len(part.HEADER))
        for row in rows:
            with TemporaryDirectory(prefix="qmlib-") as scratch:
                for cells in row(Path(scratch)):
                    print_row(cells)


if __name__ == "__main__":
    main()
