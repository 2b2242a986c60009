"""Lookup tables as graphs, and predictions against what was observed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from qmlib.plots.style import FAINT, GREY, INK, PALETTE, Colours, label_ends, plain
from qmlib.quantiles.blocks import Blocks
from qmlib.quantiles.pairing import column, partners
from qmlib.quantiles.table import QuantileTable

_MOST_POINTS = 3000


def lookup_graph(ax: Axes, blocks: Blocks, colour: str = PALETTE[0], gaps: bool = False) -> None:
    """Draw each block as a box, or a square if it is one point; `gaps` shades what lies between."""
    for (left, right), (bottom, top) in zip(blocks.values, blocks.responses, strict=True):
        x, y = [left, right, right, left, left], [bottom, bottom, top, top, bottom]
        ax.fill(x, y, color=colour, alpha=0.15, linewidth=0)
        marker = "s" if (left, bottom) == (right, top) else ""
        ax.plot(x, y, color=colour, linewidth=1.2, marker=marker, markersize=4, zorder=2.5)
    if gaps:
        edges = blocks.values[:, :: blocks.direction].ravel()[1:-1].reshape(-1, 2)
        for span, bounds in zip(edges, blocks.responses.ravel()[1:-1].reshape(-1, 2), strict=True):
            ax.fill_between(span, *bounds, color=FAINT, alpha=0.7, linewidth=0)
    _few_ticks(ax)


def quantile_points(
    ax: Axes,
    table: QuantileTable,
    x: str,
    y: str,
    direction: int = 1,
    colours: Colours | None = None,
    axis_labels: Mapping[str, str] | None = None,
) -> None:
    """Dot the quantile vectors; with `direction` −1, high quantiles of y meet low ones of x."""
    inks = np.repeat([(colours or {}).get(name, GREY) for name in table.objects], len(table.levels))
    _dots(ax, partners(table, x, direction), column(table, y), inks)
    labels = axis_labels or {}
    ax.set(xlabel=plain(labels.get(x, x)), ylabel=plain(labels.get(y, y)))


def predicted_against_observed(ax: Axes, observed: ArrayLike, predicted: ArrayLike) -> None:
    """Dot each quantile (both objects × levels); perfect predictions lie on the diagonal."""
    _dots(ax, observed, predicted, np.full(np.size(observed), PALETTE[0]))
    middle = float(np.median(np.asarray(observed)))
    ax.axline((middle, middle), slope=1, color=INK, linewidth=0.7)
    ax.set(xlabel="Observed", ylabel="Predicted")


def prediction_band(ax: Axes, x: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
    """Draw a bar from `lower` to `upper` at each x."""
    x, lower, upper = (np.ravel(part) for part in (x, lower, upper))
    ax.vlines(x, lower, upper, color=PALETTE[0], alpha=0.4, linewidth=2.5)


def error_curves(ax: Axes, errors: pd.DataFrame, colours: Colours) -> None:
    """Draw a named curve for each column, against the evenly spaced labels of the rows."""
    for name, curve in errors.items():
        ax.plot(curve.to_numpy(), "o-", color=colours[str(name)], markersize=3)
    ax.set_xticks(range(len(errors)), errors.index)
    ax.set(xlabel=errors.index.name, ylim=(0, None))
    ax.yaxis.set_major_locator(MaxNLocator(5))
    label_ends(ax, len(errors) - 1, errors.iloc[-1], list(errors.columns), colours)


def _dots(ax: Axes, x: ArrayLike, y: ArrayLike, inks: np.ndarray) -> None:
    many = len(inks) > 200
    shown = np.arange(len(inks))
    if len(inks) > _MOST_POINTS:  # a regular stride could keep meeting the same level
        shown = np.random.default_rng(0).choice(shown, _MOST_POINTS, replace=False)
    points = np.ravel(x)[shown], np.ravel(y)[shown]
    ax.scatter(
        *points,
        5 if many else 14,
        inks[shown],
        alpha=0.45 if many else 1,
        lw=0,
        zorder=2.2 if many else 3,
    )
    _few_ticks(ax)


def _few_ticks(ax: Axes) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
