"""The density set: every object as probability masses on the same cells."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from qmlib.core.container import Container, joined_attributes, joined_names
from qmlib.core.names import aligned, as_names, listing
from qmlib.core.types import Floats, read_only
from qmlib.densities.bridge import grid_quantiles, quantile_masses
from qmlib.densities.cells import Cells, Grid, Parts, check_memory, common_cells, refined
from qmlib.densities.images.densities import image_masses
from qmlib.densities.images.files import image_names, image_paths
from qmlib.quantiles.levels import as_levels
from qmlib.quantiles.table import QuantileTable, require_table

FINE_LEVELS = np.r_[1, 10, 30, np.arange(100, 10_000, 100), 9970, 9990, 9999] / 10_000


class DensitySet(Container):
    """An immutable set of densities, each held as its probability in every one of the same cells.

    Build one with a `from_…` method. The constructor itself takes over `masses` (objects × cells,
    rows summing to 1) without a copy, and makes it read-only.

    `densities["a"]`, `densities[:3]` and `densities[mask]` pick objects.
    """

    _plot_function = "plot_densities"

    def __init__(self, masses: Floats, cells: Cells, objects: Iterable[Any] | None = None) -> None:
        if masses.shape[1:] != (len(cells),) or not len(masses):
            raise ValueError(
                f"The masses need the shape (objects, {len(cells)} cells), with at least one "
                f"object, but have {masses.shape}."
            )
        super().__init__(objects, len(masses))
        totals = _totals(masses, self._objects)
        worst = np.abs(totals - 1).argmax()
        if abs(totals[worst] - 1) > 1e-9:
            name = self._objects[worst]
            raise ValueError(f"Object {name!r}: the masses sum to {totals[worst]:.12g}, not to 1.")
        masses.flags.writeable = False
        self._masses, self._cells = read_only(masses), cells

    @classmethod
    def from_histograms(
        cls, masses: ArrayLike, edges: ArrayLike, objects: Iterable[Any] | None = None
    ) -> Self:
        """Build from counts or probabilities on shared bins; each object is scaled to sum to 1.

        `masses` is objects × bins, and a DataFrame brings its names. In several dimensions it
        is objects × bins × bins…, and `edges` holds the edges of each axis.
        """
        if objects is None and isinstance(masses, pd.DataFrame):
            objects = masses.index
        grid, shape = Grid(edges), np.shape(masses)
        if shape[1:] not in (grid.shape, (len(grid),)):
            raise ValueError(
                f"These edges need masses of shape (objects, {', '.join(map(str, grid.shape))}), "
                f"not {shape}. An axis has one more edge than it has bins."
            )
        check_memory(shape[0], len(grid))
        names = as_names(objects, shape[0], "object")
        scaled = np.array(masses, dtype=float, order="C").reshape(len(names), len(grid))
        scaled /= _totals(scaled, names)[:, None]
        return cls(scaled, grid, names)

    @classmethod
    def from_distributions(
        cls, distributions: Any, objects: Iterable[Any] | None = None, random_state: int = 0
    ) -> Self:
        """Build from a list, or a dictionary by name, of SciPy distributions such as `norm(0, 1)`.

        Widths of one variable are within 1e-6. Multivariate normal, t and Dirichlet densities
        are sampled at quasi-Monte Carlo points, aiming for 1e-3; `width_error` gives the error.
        """
        from qmlib.densities.multivariate import is_multivariate, multivariate_masses
        from qmlib.densities.univariate import univariate_masses

        formulas, names = _named(distributions, objects)
        if any(map(is_multivariate, formulas)):
            return cls(*multivariate_masses(formulas, names, random_state), names)
        return cls(*univariate_masses(formulas, names), names)

    @classmethod
    def from_samples(
        cls,
        samples: Any,
        objects: Iterable[Any] | None = None,
        *,
        by: str | None = None,
        bounds: ArrayLike | None = None,
        bandwidth: str = "adaptive",
    ) -> Self:
        """Estimate densities with a Gaussian kernel, by Scott's rule on each variable.

        `samples` is a list or dictionary of arrays (observations, or observations × variables),
        or a DataFrame of raw rows whose column `by` names the objects. `bounds`, such as (0, 1)
        or (0, None), are limits at which the kernel is reflected. A constant is a point mass.
        """
        from qmlib.densities.samples import sample_masses

        if isinstance(samples, pd.DataFrame) or by is not None:
            if by not in getattr(samples, "columns", ()) or samples[by].isna().any():
                raise ValueError("With a DataFrame, by= must be a column naming each row's object.")
            samples = dict(iter(samples.drop(columns=by).groupby(samples[by], sort=False)))
        arrays, names = _named(samples, objects)
        return cls(*sample_masses(arrays, names, bounds, bandwidth), names)

    @classmethod
    def from_quantiles(cls, table: QuantileTable, variable: str | int | None = None) -> Self:
        """Build from one variable of a quantile table; a table of one need not name it."""
        chosen = require_table(table) if variable is None else require_table(table).select(variable)
        if len(chosen.variables) > 1:
            raise ValueError(f"Choose one variable among {listing(chosen.variables)}.")
        return cls(*quantile_masses(chosen.values[:, 0], chosen.levels), chosen.objects)

    @classmethod
    def from_images(cls, paths: Any, features: str = "robust", n_jobs: int = -1) -> Self:
        """Build a density for each image file, as `image_densities` describes."""
        files = image_paths(paths)
        names = as_names(image_names(files), len(files), "image")
        return cls(*image_masses(files, features, n_jobs), names)

    @classmethod
    def combine(cls, parts: Mapping[str, "DensitySet"]) -> Self:
        """Describe the same objects by several densities at once, each with an equal weight.

        The parts share no cells, so a width is the mean of the parts' widths.
        """
        sets = [require_densities(part) for part in parts.values()]
        if not sets or any(part.objects != sets[0].objects for part in sets):
            raise ValueError("Give one or more parts, all with the same objects in the same order.")
        cells = Parts(tuple(parts), tuple(part.cells for part in sets))
        check_memory(len(sets[0]), len(cells))
        masses = np.hstack([part.masses for part in sets])
        masses /= len(sets)
        return cls(masses, cells, sets[0].objects)

    @classmethod
    def concatenate(cls, sets: Sequence["DensitySet"]) -> Self:
        """Gather the objects of several sets. Different grids are cut along all their edges.

        That is exact for histograms. Formulas keep more digits if built in one call.
        """
        if not sets:
            raise ValueError("There are no sets to concatenate.")
        cells = common_cells([require_densities(part).cells for part in sets])
        check_memory(sum(map(len, sets)), len(cells))
        masses = np.vstack([refined(part.masses, part.cells, cells) for part in sets])
        return cls(masses, cells, joined_names(sets)).with_attributes(joined_attributes(sets))

    @property
    def masses(self) -> Floats:
        """The probability of each cell, with shape (objects, cells). Rows sum to 1."""
        return self._masses

    @property
    def shape(self) -> tuple[int, ...]:
        return self.masses.shape

    @property
    def cells(self) -> Cells:
        return self._cells

    @property
    def edges(self) -> tuple[Floats, ...]:
        """The edges of a grid: one array for each axis."""
        if not isinstance(self.cells, Grid):
            raise ValueError(f"{self!r} does not lie on one grid.")
        return self.cells.edges

    @property
    def volumes(self) -> Floats:
        """The size of each cell, so that masses / volumes is the height of a density."""
        return self.cells.volumes

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the parts of a combined set; other sets have none."""
        return self.cells.names if isinstance(self.cells, Parts) else ()

    def part(self, name: str) -> Self:
        """One of the sets that were combined."""
        if not isinstance(self.cells, Parts) or name not in self.parts:
            raise KeyError(f"There is no part {name!r} in {self!r}.")
        masses = self.masses[:, self.cells.columns(name)] * len(self.parts)
        return type(self)(masses, self.cells.blocks[self.parts.index(name)], self.objects)

    def mixtures(self, weights: ArrayLike, objects: Iterable[Any] | None = None) -> Self:
        """A new density Σ aⱼ fⱼ / Σ aⱼ for each row a of `weights` (mixtures × objects)."""
        if isinstance(weights, pd.Series | pd.DataFrame):
            weights = aligned(weights.T, self.objects).T
        rows = np.atleast_2d(np.asarray(weights, dtype=float))
        if rows.shape[1:] != (len(self),):
            raise ValueError(f"A mixture needs {len(self)} weights, but they are {rows.shape}.")
        names = as_names(objects, len(rows), "mixture")
        return type(self)(rows / _totals(rows, names)[:, None] @ self.masses, self.cells, names)

    def to_quantiles(self, levels: ArrayLike = FINE_LEVELS, variable: str = "x") -> QuantileTable:
        """Turn densities of one variable into a quantile table.

        The default levels are every per cent, with finer tails. They stop short of 0 and 1,
        where an unbounded density has no quantile and the edge of its cells would stand in.
        """
        if len(self.edges) > 1:
            raise ValueError(f"Quantiles need densities of one variable, not {self!r}.")
        values = grid_quantiles(self.masses, self.edges[0], as_levels(levels))
        return QuantileTable(values[:, None], levels, self.objects, [variable])

    def _take(self, rows: NDArray[np.intp], names: Sequence[str]) -> Self:
        return type(self)(self.masses[rows], self.cells, names)

    def _preview(self) -> pd.DataFrame:
        if isinstance(self.cells, Grid) and len(self.edges) == 1:
            return self.to_quantiles((0.25, 0.5, 0.75)).to_frame().droplevel("variable")
        return pd.DataFrame({"cells with mass": (self.masses > 0).sum(axis=1)}, self.objects)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, DensitySet)
            and (self.objects, self.cells) == (other.objects, other.cells)
            and np.array_equal(self.masses, other.masses)
        )

    def __repr__(self) -> str:
        shape = self.cells.shape if isinstance(self.cells, Grid) else [len(self.cells)]
        parts = f", in the parts {listing(self.parts)}" if self.parts else ""
        return f"DensitySet({len(self)} objects on {' × '.join(map(str, shape))} cells{parts})"


def require_densities(densities: object) -> DensitySet:
    """Refuse a bare array or list, whose meaning would have to be guessed."""
    if not isinstance(densities, DensitySet):
        raise TypeError(
            f"Expected a DensitySet, not {type(densities).__name__}. "
            "Build one with a DensitySet.from_… constructor."
        )
    return densities


def _named(items: Any, objects: Iterable[Any] | None) -> tuple[list[Any], tuple[str, ...]]:
    if isinstance(items, Mapping | pd.Series):
        objects = items.keys() if objects is None else objects
        items = [item for _, item in items.items()]
    listed = list(items) if isinstance(items, Iterable) else []
    if not listed:
        raise ValueError("Give a list or a dictionary with at least one object.")
    return listed, as_names(objects, len(listed), "object")


def _totals(weights: Floats, names: Sequence[str]) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        totals = weights.sum(axis=1)
    faults = {
        "a weight is missing or infinite": ~np.isfinite(totals),
        "a weight is negative": weights.min(axis=1) < 0,
        "all the weights are zero": totals == 0,
    }
    for fault, where in faults.items():
        if where.any():
            raise ValueError(f"Object {names[where.argmax()]!r}: {fault}.")
    return totals
