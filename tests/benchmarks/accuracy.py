"""Measure accuracy on real data beside the peers, and print Markdown tables.

Each module accuracy_PART.py beside this one is a part. Its `tables()` yields a title and a
DataFrame for each of its tables.
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

import labelled

PARTS = sorted(
    path.stem.removeprefix("accuracy_") for path in Path(__file__).parent.glob("accuracy_*.py")
)


def print_table(title, frame):
    """Fractional numbers get two decimals. A part that wants another form gives text."""
    frame = frame.reset_index()
    print(f"\n{title}\n")
    for row in (frame.columns, ["---"] * frame.shape[1], *frame.itertuples(index=False)):
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    wanted = parser.parse_args().parts or PARTS
    if unknown := set(wanted) - set(PARTS):
        parser.error(f"There is no part {unknown.pop()!r}. Choose from {', '.join(PARTS)}.")
    if not labelled.names():
        sys.exit(
            f"There are no labelled sets in {labelled.FOLDER / 'labelled'}. They are not shipped "
            "with qmlib. Set QMLIB_FIELD to the folder that holds them; see docs/accuracy.md."
        )
    for part in wanted:
        for title, frame in import_module(f"accuracy_{part}").tables():
            print_table(title, frame)


if __name__ == "__main__":
    main()
