"""The `qmlib` command. Each command imports its work when called, so that --help is instant."""

import ast
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(
    help="Reproduce two papers on distributional data, or run their methods on your own.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"qmlib {version('qmlib')}")
        raise typer.Exit


@app.callback()
def _prepare(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    gc.set_threshold(50_000)  # see the kernel's setting in execution.py
    # nbformat checks no web address, yet jsonschema would spend a second on their grammar.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # On Windows, output sent to a file or a pipe has a code page that lacks many letters.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _option(metavar: str, text: str, *flags: str, **settings: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, **settings)


@app.command()
def reproduce(
    notebooks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NOTEBOOK]...", help="Numbers or names, such as 02. Default: all."),
    ] = None,
    out: Annotated[Path | None, _option("DIR", "Where to write. Default: figures/.")] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail, rather than skip, if data cannot be had.")
    ] = False,
    parameter: Annotated[
        list[str] | None,
        _option("NAME=VALUE", "Set one, such as figure_format=pdf.", "--parameter", "-p"),
    ] = None,
) -> None:
    """Run the notebooks and write every table and figure."""
    from qmlib.workbook.reproduce import reproduce as run

    with _plain_errors():
        run(notebooks or (), out, dict(map(_assignment, parameter or ())), strict, typer.echo)


@app.command()
def analyze(
    context: typer.Context,
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PATH",
            help="A table (CSV, TSV, Excel, Parquet), or a folder of images or Parquet.",
        ),
    ],
    out: Annotated[Path | None, _option("DIR", "Where to write. Default: NAME_report.")] = None,
    by: Annotated[
        list[str] | None, _option("COLUMN", "Group raw rows into objects. Repeat to combine.")
    ] = None,
    label: Annotated[
        str | None, _option("COLUMN", "Known groups, to test, to learn and to assign.")
    ] = None,
    n_clusters: Annotated[
        int | None,
        _option("K", "The number of clusters. Default: found from the data.", "--clusters", min=1),
    ] = None,
    response: Annotated[str | None, _option("VARIABLE", "Predict it from the others.")] = None,
    weights: Annotated[str | None, _option("COLUMN", "The weight of each raw row.")] = None,
    sheet: Annotated[str | None, _option("NAME", "The sheet of an Excel file.")] = None,
    decimal: Annotated[str | None, _option("MARK", "'.' or ',', if 1,234 reads both ways.")] = None,
    encoding: Annotated[str | None, _option("NAME", "Such as cp1252. Default: utf-8.")] = None,
    layout: Annotated[str | None, _option("NAME", "raw, points, quantiles or histograms.")] = None,
    variables: Annotated[
        list[str] | None,
        _option("NAME", "Read only this variable or column. Repeat for more.", "--variable"),
    ] = None,
    ignore: Annotated[list[str] | None, _option("COLUMN", "Leave it out. Repeat for more.")] = None,
    role: Annotated[
        list[str] | None, _option("COLUMN=ROLE", "Such as test=variable or size=lower.")
    ] = None,
    bounds: Annotated[
        tuple[float, float] | None, _option("LOWER UPPER", "Where open bins, such as 80+, end.")
    ] = None,
    edges: Annotated[
        str | None, _option("WHICH", "A bin's single number: lower, upper, middle or exact.")
    ] = None,
    frequency: Annotated[
        str | None, _option("KIND", "count, density, cumulative or 'cumulative count'.")
    ] = None,
    missing: Annotated[
        str | None, _option("HOW", "For a missing number: zero, or omit its object.")
    ] = None,
    min_rows: Annotated[
        int | None, _option("N", "Leave out objects with fewer raw rows.", min=1)
    ] = None,
) -> None:
    """Write a report on your own table or images."""
    from qmlib.workbook.analyze import analyze as run

    # The matrices are small, and idle BLAS threads spin while qmlib's own threads work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Left to itself, glibc keeps hundreds of megabytes that the kernel's threads have freed.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", "4000000")
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", "16000000")

    options = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in context.params.items()
        if name not in ("path", "out", "role") and value not in ((), [])
    }
    with _plain_errors():
        options["roles"] = dict(map(_role, role or ())) or None
        run(path, out, options, typer.echo)


@app.command()
def rebuild_histograms(
    out: Annotated[Path, _option("DIR", "Where to write the histograms.")] = Path("data/derived"),
) -> None:
    """Recompute the per-image histograms from the images."""
    from qmlib.datasets.image_sets import rebuild_histograms as rebuild

    with _plain_errors():
        rebuild(out)


def _role(text: str) -> tuple[str, str]:
    column, equals, role = text.rpartition("=")
    if not equals:
        raise ValueError(f"A role is written COLUMN=ROLE, not {text!r}.")
    return column, role


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"A parameter is written NAME=VALUE, not {text!r}.")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value


@contextmanager
def _plain_errors() -> Iterator[None]:
    """End with a message instead of a traceback, and tidy up when told to terminate."""
    from qmlib.datasets.downloads import DataUnavailableError
    from qmlib.workbook.execution import NotebookError

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except (ValueError, OSError, DataUnavailableError, NotebookError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from error
