"""Identities and bounds for the cluster width, and the affinities in them (sections 2.1 and 3)."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist, squareform

from qmlib.core.types import Floats
from qmlib.densities.cells import common_cells, refined
from qmlib.densities.density_set import DensitySet, require_densities
from qmlib.densities.width import cluster_width, pairwise_width, widths_between


def overlap(first: DensitySet, second: DensitySet) -> float:
    """B = ∫ min(h₁, h₂), where h₁ and h₂ are the two sets' maximum functions.

    Parameters
    ----------
    first, second : DensitySet
        The two clusters.

    Returns
    -------
    float
        The area under both maximum functions.

    Examples
    --------
    >>> pair = DensitySet.from_histograms([[1, 0], [1, 1]], [0, 1, 2])
    >>> overlap(pair[:1], pair[1:])
    0.5
    """
    both = require_densities(first), require_densities(second)
    cells = common_cells([part.cells for part in both])
    tops = [refined(part.masses.max(axis=0, keepdims=True), part.cells, cells) for part in both]
    return float(np.minimum(*tops).sum())


def union_width(first: DensitySet, second: DensitySet) -> float:
    """The width of two clusters together, by the identity w(F ∪ G) = w(F) + w(G) + 1 − B.

    Parameters
    ----------
    first, second : DensitySet
        The two clusters.

    Returns
    -------
    float
        The width of their union.

    Examples
    --------
    >>> pair = DensitySet.from_histograms([[1, 0], [1, 1]], [0, 1, 2])
    >>> union_width(pair[:1], pair[1:])
    0.5
    """
    return cluster_width(first) + cluster_width(second) + 1 - overlap(first, second)


def toussaint_affinity(densities: DensitySet, exponents: ArrayLike) -> float:
    """D_T = ∫ ∏ fⱼ^αⱼ, for positive exponents α that sum to 1.

    Parameters
    ----------
    densities : DensitySet
    exponents : array-like
        One for each density.

    Returns
    -------
    float
        From 0, if no point is common to all the densities, to 1 if they are equal.

    Examples
    --------
    >>> pair = DensitySet.from_histograms([[1, 0], [1, 1]], [0, 1, 2])
    >>> round(toussaint_affinity(pair, [0.2, 0.8]), 3)
    0.574
    """
    masses, alpha = require_densities(densities).masses, np.asarray(exponents, dtype=float)
    if alpha.shape != (len(masses),) or not ((alpha > 0).all() and abs(alpha.sum() - 1) < 1e-9):
        raise ValueError(f"Give {len(masses)} positive exponents that sum to 1, not {alpha}.")
    return float((masses ** alpha[:, None]).prod(axis=0).sum())


def matusita_affinity(densities: DensitySet) -> float:
    """D_M = ∫ (∏ fⱼ)^(1/k): Toussaint's affinity with equal exponents.

    Parameters
    ----------
    densities : DensitySet

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> pair = DensitySet.from_histograms([[1, 0], [1, 1]], [0, 1, 2])
    >>> round(matusita_affinity(pair), 3)
    0.707
    """
    return toussaint_affinity(densities, np.full(len(densities), 1 / len(densities)))


def matusita_distances(densities: DensitySet, order: int) -> Floats:
    """The square matrix of d_r = (∫ |fᵢ^(1/r) − fⱼ^(1/r)|^r)^(1/r), where r is `order`.

    Parameters
    ----------
    densities : DensitySet
    order : int
        With 1, the distance is twice the width.

    Returns
    -------
    ndarray of shape (densities, densities)

    Examples
    --------
    >>> pair = DensitySet.from_histograms([[1, 0], [1, 1]], [0, 1, 2])
    >>> matusita_distances(pair, 1)[0].tolist()
    [0.0, 1.0]
    """
    roots = require_densities(densities).masses ** (1 / order)
    return squareform(pdist(roots, "minkowski", p=order))


def hellinger_distances(densities: DensitySet) -> Floats:
    """The square matrix of H = d₂ / √2 = √(1 − D_M), from 0 to 1.

    Parameters
    ----------
    densities : DensitySet

    Returns
    -------
    ndarray of shape (densities, densities)

    Examples
    --------
    >>> pair = DensitySet.from_histograms([[1, 0], [1, 1]], [0, 1, 2])
    >>> hellinger_distances(pair)[0].round(3).tolist()
    [0.0, 0.541]
    """
    return matusita_distances(densities, 2) / np.sqrt(2)


def width_to_mean(densities: DensitySet) -> float:
    """Σ w(fᵢ, f̄), which equation 9 puts between the same bounds as equation 8 puts the width.

    Parameters
    ----------
    densities : DensitySet

    Returns
    -------
    float
        The total width from the densities to their mean.

    Examples
    --------
    >>> pair = DensitySet.from_histograms([[1, 0], [1, 1]], [0, 1, 2])
    >>> width_to_mean(pair)
    0.5
    """
    masses = require_densities(densities).masses
    return float(widths_between(masses, masses.mean(axis=0, keepdims=True)).sum())


def width_bounds(
    densities: DensitySet, exponents: ArrayLike | None = None, beta: float = 0.5
) -> pd.Series:
    """Each of the paper's bounds on the width of two or more densities. All but the last are lower.

    Equation 13's sum runs over all pairs i < j. "12, sharpened" is what the proof of 12 gives.

    Parameters
    ----------
    densities : DensitySet
    exponents : array-like, optional
        α in equation 12. They are equal by default.
    beta : float
        β in equation 13.

    Returns
    -------
    Series
        The bounds, by equation.

    Examples
    --------
    >>> pair = DensitySet.from_histograms([[1, 0], [1, 1]], [0, 1, 2])
    >>> width_bounds(pair)[["8, lower", "13"]].round(3).tolist()
    [0.5, 0.293]
    """
    masses, k = require_densities(densities).masses, len(densities)
    if k < 2 or not 0 < beta < 1:
        raise ValueError("The bounds need two or more densities, and a beta between 0 and 1.")
    pairs = np.triu_indices(k, 1)
    widths = pairwise_width(densities)[pairs]
    affinity = toussaint_affinity(densities, np.full(k, 1 / k) if exponents is None else exponents)
    pair_affinities = (masses**beta @ (masses ** (1 - beta)).T)[pairs]
    closeness = np.sqrt((1 - matusita_distances(densities, k)[pairs] ** (2 * k) / 4).clip(0))
    bounds = {
        "8, lower": widths.max(),
        "12": k / (k - 1) * (1 - affinity) - 1,
        "12, sharpened": (1 - affinity) / (k - 1),
        "13": k - 1 - pair_affinities.sum(),
        "14": 1 / (k - 1) - np.sqrt(2 / (k - 1) ** 3) * closeness.sum(),
        "8, upper": 2 / k * widths.sum(),
    }
    return pd.Series(bounds, name="bound").rename_axis("equation")
