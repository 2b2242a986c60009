"""The largest inputs that are read."""

LIMITS = {
    "bytes": 4_000_000_000,  # of text
    "bytes when unpacked": 500_000_000,  # of a workbook
    "cells": 500_000_000,  # of a single Parquet file
    "columns": 20_000,
}


def check_limit(size: int, unit: str) -> None:
    if size > LIMITS[unit]:
        raise ValueError(f"The input has {size:,} {unit}, and the limit is {LIMITS[unit]:,}.")
