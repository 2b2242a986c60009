"""The options of `read_table`, the errors that ask for one, and the limits of its input."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

CHOICES = {
    "layout": ("raw", "points", "quantiles", "histograms"),
    "edges": ("lower", "upper", "middle", "exact"),
    "frequency": ("count", "density", "cumulative", "cumulative count"),
    "missing": ("zero", "omit"),
    "decimal": (".", ","),
}
LIMITS = {
    "bytes": 4_000_000_000,  # of text
    "bytes when unpacked": 500_000_000,  # of a workbook
    "cells": 500_000_000,  # of Parquet files that are not raw rows
    "columns": 20_000,
}
_FLAGS = {"variables": "--variable", "roles": "--role", "min_rows": "--min-rows"}


@dataclass
class Options:
    """What the user has said about a table. `read_table` explains each option."""

    by: list[str] = field(default_factory=list)
    weights: str | None = None
    levels: Any = None
    layout: str | None = None
    variables: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    bounds: tuple[float, float] | None = None
    edges: str | None = None
    frequency: str | None = None
    missing: str | None = None
    min_rows: int | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        self.by, self.variables, self.ignore = map(_texts, (self.by, self.variables, self.ignore))
        self.roles = {str(name): str(role) for name, role in (self.roles or {}).items()}
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"{name} must be one of {choices}, not {value!r}.")
        if self.bounds is not None:
            ends = np.ravel(self.bounds)
            if len(ends) != 2 or ends.dtype.kind not in "iuf" or not np.isfinite(ends).all():
                raise ValueError(f"bounds must be a lower and an upper number, not {self.bounds}.")
            self.bounds = tuple(ends.tolist())

    def question(self, problem: str, answers: Mapping[str, Mapping[str, Any]]) -> ValueError:
        """An error that lists each reading with its options, for Python and the command line."""
        lines = [problem]
        for reading, answer in answers.items():
            options = dict(answer)
            if len(options.get("by", ())) == 1:
                options["by"] = options["by"][0]
            if "roles" in answer:  # what is pasted replaces what the user wrote
                options["roles"] = self.roles | answer["roles"]
            if "ignore" in answer:
                options["ignore"] = self.ignore + answer["ignore"]
            lines.append(f"  {reading}: {as_typed(**options)}")
        return ValueError("\n".join(lines))


def as_typed(**options: Any) -> str:
    """Write options as they are typed in Python and on the command line."""
    words = []
    for name, value in options.items():
        if isinstance(value, tuple):
            words += [flag(name), *map(str, value)]
            continue
        if isinstance(value, dict):
            value = [f"{column}={role}" for column, role in value.items()]
        for item in value if isinstance(value, list) else [value]:
            words += [flag(name), str(item)]
    keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return f"{keywords} (command line: {shlex.join(words)})"


def flag(option: str) -> str:
    """The name of an option on the command line."""
    return _FLAGS.get(option, f"--{option}")


def check_limit(size: int, unit: str) -> None:
    if size > LIMITS[unit]:
        raise ValueError(f"The input has {size:,} {unit}, and the limit is {LIMITS[unit]:,}.")


def _texts(names: Any) -> list[str]:
    single = isinstance(names, str | Real)
    return [] if names is None else [str(name) for name in ([names] if single else names)]
