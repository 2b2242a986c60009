"""The density set: every object as probability masses on the same cells."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from qmlib.core.container import Container, joined_attributes, joined_names
from qmlib.core.names import aligned, as_names, listing
from qmlib.core.types import Floats, read_only
from qmlib.densities.bridge import grid_distributions, histogram_masses, observations
from qmlib.densities.cells import Cells, Grid, Parts, check_memory, common_cells, refined
from qmlib.densities.images.densities import image_masses
from qmlib.densities.images.files import image_names, image_paths
from qmlib.densities.samples import sample_masses, unsmoothed_samples
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.levels import as_levels
from qmlib.quantiles.table import QuantileTable, require_table


class DensitySet(Container):
    """An immutable set of densities, each held as its probability in every one of the same cells.

    Build one with a `from_…` method. `densities["a"]`, `densities[:3]` and `densities[mask]` pick
    objects.

    Parameters
    ----------
    masses : array of shape (objects, cells)
        Each row sums to 1. The array is taken over without a copy, and made read-only.
    cells : the `cells` of another set
    objects : list of names, optional

    Attributes
    ----------
    masses, cells, objects
        As above.
    edges : tuple of arrays
        For a set on a grid, the edges of each axis.
    volumes : array of shape (cells,)
        The size of each cell, so that masses / volumes is the height of a density.
    counts : array of shape (objects,)
        How many rows each density came from; NaN if not known, as for formulas and images.
    unsmoothed : Distributions or None
        For densities estimated from samples of one variable, the samples themselves.
    parts : tuple of str
        The names of the parts of a combined set.
    attributes : DataFrame
        What belongs to each object, such as a class or a folder.

    Examples
    --------
    >>> densities = DensitySet.from_histograms([[3, 1], [1, 1]], [0, 1, 3], ["a", "b"])
    >>> densities["a"].masses / densities.volumes
    array([[0.75 , 0.125]])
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
        self._counts = read_only(np.full(len(masses), np.nan))
        self._unsmoothed: Distributions | None = None

    @classmethod
    def from_histograms(
        cls, masses: ArrayLike, edges: ArrayLike, objects: Iterable[Any] | None = None
    ) -> Self:
        """Build from counts or probabilities on shared bins; each object is scaled to sum to 1.

        Parameters
        ----------
        masses : array or DataFrame of shape (objects, bins), or (objects, bins, bins, …)
            A DataFrame brings the objects' names. Whole numbers are taken as counts of rows.
        edges : array, or an array for each axis
            An edge given twice makes a bin for a point mass.
        objects : list of names, optional

        Returns
        -------
        DensitySet

        Examples
        --------
        >>> DensitySet.from_histograms([[3, 1], [1, 1]], edges=[0, 1, 2]).masses
        array([[0.75, 0.25],
               [0.5 , 0.5 ]])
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
        totals = _totals(scaled, names)
        counts = totals if all((row == row.round()).all() for row in scaled) else np.nan
        scaled /= totals[:, None]
        return cls(scaled, grid, names)._with_counts(counts)

    @classmethod
    def from_distributions(
        cls, distributions: Any, objects: Iterable[Any] | None = None, random_state: int = 0
    ) -> Self:
        """Build from SciPy distributions.

        Widths of one variable are within 1e-6. Multivariate normal, t and Dirichlet densities
        are sampled at quasi-Monte Carlo points, aiming for 1e-3; `width_error` gives the error.

        Parameters
        ----------
        distributions : list, or dictionary by name
            Continuous distributions with their parameters given, such as `norm(0, 1)`.
        objects : list of names, optional
        random_state : int
            Seeds the points of multivariate densities.

        Returns
        -------
        DensitySet

        Examples
        --------
        >>> from scipy.stats import norm
        >>> pair = DensitySet.from_distributions({"f": norm(0, 1), "g": norm(3, 1)})
        >>> round(cluster_width(pair), 4)
        0.8664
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
        """Estimate a density from each sample, with a Gaussian kernel on each variable.

        Parameters
        ----------
        samples : list or dictionary of arrays, grouped Series, or DataFrame
            An array is observations, or observations × variables, with up to five variables.
        objects : list of names, optional
        by : str, optional
            The column of a DataFrame of raw rows that names each row's object.
        bounds : (lower, upper), or such a pair for each variable
            Limits, such as (0, 1) or (0, None), at which the kernel is reflected.
        bandwidth : "adaptive" or "scott"
            "adaptive" is Abramson's square-root law: the kernel is narrow where observations
            crowd and wide where they are sparse, so it suits outliers, heavy tails and several
            modes. Whatever one value holds beyond 5% of its sample stays a point mass, as in
            counts or data with many zeros. "scott" is the paper's σ n^(−1 / (d + 4)).

        Returns
        -------
        DensitySet

        Examples
        --------
        One wild value leaves the width near the 0.866 of N(0, 1) and N(3, 1).

        >>> first, second = np.random.default_rng(0).normal([[0], [3]], size=(2, 2000))
        >>> first[0] = 9999
        >>> round(cluster_width(DensitySet.from_samples([first, second])), 1)
        0.9
        """
        if isinstance(samples, pd.api.typing.SeriesGroupBy):
            samples = dict(iter(samples))
        elif isinstance(samples, pd.DataFrame) or by is not None:
            if by not in getattr(samples, "columns", ()) or samples[by].isna().any():
                raise ValueError("With a DataFrame, by= must be a column naming each row's object.")
            samples = dict(iter(samples.drop(columns=by).groupby(samples[by], sort=False)))
        arrays, names = _named(samples, objects)
        densities = cls(*sample_masses(arrays, names, bounds, bandwidth), names)
        rows = unsmoothed_samples(arrays) if len(densities.edges) == 1 else None
        return densities._with_counts([len(array) for array in arrays], rows)

    @classmethod
    def from_quantiles(cls, table: QuantileTable, variable: str | int | None = None) -> Self:
        """Build from the whole distributions of one variable of a quantile table.

        Intervals, histograms and quantiles stay as they are. Raw rows are smoothed, as in
        `from_samples`, since otherwise no two samples would overlap.

        Parameters
        ----------
        table : QuantileTable
        variable : name or position
            A table of one variable need not name it.

        Returns
        -------
        DensitySet

        Examples
        --------
        >>> table = QuantileTable.from_intervals([0, 1], [4, 5])
        >>> cluster_width(DensitySet.from_quantiles(table))
        0.25
        """
        chosen = require_table(table) if variable is None else require_table(table).select(variable)
        if len(chosen.variables) > 1:
            raise ValueError(f"Choose one variable among {listing(chosen.variables)}.")
        (whole,), names, sets = chosen.distributions, chosen.index, []
        if len(rows := np.flatnonzero(whole.row_share == 0)):
            sets.append(cls(*histogram_masses(whole.take(rows)), names[rows]))
        if len(rows := np.flatnonzero(whole.row_share)):
            sets.append(cls.from_samples(observations(whole.take(rows)), names[rows]))
        joined = sets[0] if len(sets) == 1 else cls.concatenate(sets)[chosen.objects]
        joined = joined._with_counts(chosen.counts[:, 0], whole if len(rows) else None)
        return joined.with_attributes(chosen.attributes)

    @classmethod
    def from_images(cls, paths: Any, features: str = "robust", n_jobs: int = -1) -> Self:
        """Describe each image file by a density, which never depends on the other images.

        Objects are named by their paths below the folder that holds them all, and the attribute
        `folder` gives their subfolders, if any. All the frames of a stack count together.

        Parameters
        ----------
        paths : a folder, a file, or a list of them
        features : "robust", "grey" or "rgb"
            "robust" survives a change of lighting, and cannot tell apart images that differ only
            in brightness or in the way they are turned. It weighs five parts equally: colour,
            contrast, relief, pattern and grain, read at 512 pixels a side or fewer. Grey counts as
            a colour; to compare by texture alone, `combine` the other four parts. "grey" and "rgb"
            are the paper's: the pixels' values on [0, 1], smoothed with Scott's bandwidth.
        n_jobs : int
            The number of threads. `joblib.parallel_config` can put a cluster in their place.

        Returns
        -------
        DensitySet

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> from PIL import Image
        >>> with TemporaryDirectory() as folder:
        ...     Image.new("RGB", (40, 30), "olive").save(f"{folder}/leaf.png")
        ...     densities = DensitySet.from_images(folder)
        >>> densities.objects, densities.parts
        (('leaf.png',), ('colour', 'contrast', 'relief', 'pattern', 'grain'))
        """
        files = image_paths(paths)
        names = as_names(image_names(files), len(files), "image")
        densities = cls(*image_masses(files, features, n_jobs), names)
        folders = pd.Series([name.rpartition("/")[0] or "." for name in names], name="folder")
        return densities.with_attributes(folders) if folders.nunique() > 1 else densities

    @classmethod
    def combine(cls, parts: Mapping[str, "DensitySet"]) -> Self:
        """Describe the same objects by several densities at once, each with an equal weight.

        The parts share no cells, so a width is the mean of the parts' widths.

        Parameters
        ----------
        parts : dictionary of DensitySets by name
            They have the same objects in the same order. Of attributes with one name, the first
            part's is kept.

        Returns
        -------
        DensitySet

        Examples
        --------
        >>> same = DensitySet.from_histograms([[1, 1], [1, 1]], [0, 1, 2])
        >>> apart = DensitySet.from_histograms([[1, 0], [0, 1]], [0, 1, 2])
        >>> both = DensitySet.combine({"size": same, "weight": apart})
        >>> cluster_width(both), cluster_width(both.part("weight"))
        (0.5, 1.0)
        """
        sets = [require_densities(part) for part in parts.values()]
        if not sets or any(part.objects != sets[0].objects for part in sets):
            raise ValueError("Give one or more parts, all with the same objects in the same order.")
        cells = Parts(tuple(parts), tuple(part.cells for part in sets))
        check_memory(len(sets[0]), len(cells))
        masses = np.hstack([part.masses for part in sets])
        masses /= len(sets)
        attributes = pd.concat([part.attributes for part in sets], axis=1)
        unique = attributes.loc[:, ~attributes.columns.duplicated()]
        return cls(masses, cells, sets[0].objects).with_attributes(unique)

    @classmethod
    def concatenate(cls, sets: Sequence["DensitySet"]) -> Self:
        """Gather the objects of several sets. Different grids are cut along all their edges.

        That is exact for histograms. Formulas keep more digits if built in one call.

        Parameters
        ----------
        sets : list of DensitySets

        Returns
        -------
        DensitySet

        Examples
        --------
        >>> sets = [DensitySet.from_histograms([[1]], ends) for ends in ([0, 4], [3, 5])]
        >>> DensitySet.concatenate(sets).edges
        (array([0., 3., 4., 5.]),)
        """
        if not sets:
            raise ValueError("There are no sets to concatenate.")
        cells = common_cells([require_densities(part).cells for part in sets])
        check_memory(sum(map(len, sets)), len(cells))
        masses = np.vstack([refined(part.masses, part.cells, cells) for part in sets])
        counts = np.concatenate([part.counts for part in sets])
        samples = [part.unsmoothed for part in sets if part.unsmoothed]
        rows = Distributions.concatenate(samples) if len(samples) == len(sets) else None
        joined = cls(masses, cells, joined_names(sets))._with_counts(counts, rows)
        return joined.with_attributes(joined_attributes(sets))

    @property
    def masses(self) -> Floats:
        """The probability of each cell, with shape (objects, cells). Rows sum to 1."""
        return self._masses

    @property
    def counts(self) -> Floats:
        """How many rows each density came from; NaN if not known."""
        return self._counts

    @property
    def unsmoothed(self) -> Distributions | None:
        """The samples behind densities of one variable. Tests read them, not the estimates."""
        return self._unsmoothed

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
        """The set that was given to `combine` under this name. See there for an example."""
        if not isinstance(self.cells, Parts) or name not in self.parts:
            raise KeyError(f"There is no part {name!r} in {self!r}.")
        masses = self.masses[:, self.cells.columns(name)] * len(self.parts)
        cells = self.cells.blocks[self.parts.index(name)]
        return type(self)(masses, cells, self.objects).with_attributes(self.attributes)

    def mixtures(self, weights: ArrayLike, objects: Iterable[Any] | None = None) -> Self:
        """Make a new density Σ aⱼ fⱼ / Σ aⱼ for each row a of `weights`.

        Parameters
        ----------
        weights : array of shape (objects,) or (mixtures, objects)
        objects : list of names, optional
            The names of the mixtures.

        Returns
        -------
        DensitySet

        Examples
        --------
        >>> DensitySet.from_histograms([[1, 0], [0, 1]], [0, 1, 2]).mixtures([3, 1]).masses
        array([[0.75, 0.25]])
        """
        if isinstance(weights, pd.Series | pd.DataFrame):
            weights = aligned(weights.T, self.objects).T
        rows = np.atleast_2d(np.asarray(weights, dtype=float))
        if rows.shape[1:] != (len(self),):
            raise ValueError(f"A mixture needs {len(self)} weights, but they are {rows.shape}.")
        names = as_names(objects, len(rows), "mixture")
        return type(self)(rows / _totals(rows, names)[:, None] @ self.masses, self.cells, names)

    def to_quantiles(self, levels: ArrayLike | None = None, variable: str = "x") -> QuantileTable:
        """Turn densities of one variable into a quantile table.

        Parameters
        ----------
        levels : array, optional
            Asks for just these quantiles. By default the table keeps each density whole, and the
            ends of an unbounded one are where a billionth of its probability lies beyond.
        variable : str
            The name of the table's variable.

        Returns
        -------
        QuantileTable

        Examples
        --------
        >>> densities = DensitySet.from_histograms([[1, 1]], [0, 2, 10])
        >>> densities.to_quantiles().describe()["mean"].tolist()
        [3.5]
        """
        if len(self.edges) > 1:
            raise ValueError(f"Quantiles need densities of one variable, not {self!r}.")
        whole = grid_distributions(self.masses, self.edges[0])
        if levels is None:
            table = QuantileTable.from_distributions([whole], variables=[variable])
        else:
            table = QuantileTable(
                whole.quantiles(as_levels(levels))[:, None], levels, None, [variable]
            )
        return table.renamed(self.objects).with_attributes(self.attributes)

    def _take(self, rows: NDArray[np.intp], names: Sequence[str]) -> Self:
        picked = type(self)(self.masses[rows], self.cells, names)
        return picked._with_counts(
            self.counts[rows], self.unsmoothed and self.unsmoothed.take(rows)
        )

    def _with_counts(self, counts: ArrayLike, unsmoothed: Distributions | None = None) -> Self:
        result = copy(self)
        result._unsmoothed = unsmoothed
        result._counts = read_only(np.full(len(self), counts, dtype=float))
        return result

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


Objects = QuantileTable | DensitySet  # the input of a method that takes either container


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
