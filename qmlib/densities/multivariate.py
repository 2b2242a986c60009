"""Formulas of several variables, on quasi-Monte Carlo points drawn from all of them alike."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaincinv, ndtri, stdtrit
from scipy.stats import dirichlet, multivariate_normal, multivariate_t, qmc

from qmlib.core.progress import progress
from qmlib.core.types import Floats, read_only
from qmlib.densities.cells import USUAL_MASSES, Points, check_memory

REPLICATES = 8  # independent sets of points, whose disagreement measures the error
TARGET_ERROR = 2e-4  # a standard error, so that 1e-3 is very seldom passed

# SciPy gives the classes of its frozen distributions no public names.
_NORMAL, _STUDENT, _DIRICHLET = map(
    type, (multivariate_normal(), multivariate_t(), dirichlet([1, 1]))
)


class _Formula(NamedTuple):
    log_density: Callable[[Floats], Floats]
    draw: Callable[[Floats], Floats]  # from points in a unit cube
    space: tuple[str, int]


def is_multivariate(distribution: Any) -> bool:
    return isinstance(distribution, (_NORMAL, _STUDENT, _DIRICHLET))


def multivariate_masses(
    distributions: Sequence[Any], names: Sequence[str], seed: int
) -> tuple[Floats, Points]:
    """Sample every density with Sobol points, and give fᵢ the weight fᵢ / Σ fⱼ at each.

    The weights never exceed 1, whatever the tails and scales. The points double until the
    width's standard error is under `TARGET_ERROR`, or until memory would be strained.
    """
    formulas = list(map(_formula, distributions, names))
    for name, formula in zip(names, formulas, strict=True):
        if formula.space != formulas[0].space:
            raise ValueError(f"Objects {names[0]!r} and {name!r} do not share their variables.")
    count = len(formulas)
    check_memory(count, count * REPLICATES)
    most = max(USUAL_MASSES // (count * REPLICATES * max(count, 8)), 1).bit_length() - 1
    least = min(max(2**13 // count, 1).bit_length() - 1, most)
    for power in progress(range(least, most + 1), "Drawing points"):
        masses, cells = _sample(formulas, 2**power, np.random.default_rng(seed))
        if standard_error(masses) < TARGET_ERROR:
            break
    return masses, cells


def standard_error(masses: Floats) -> float:
    """The standard error of the width, from its spread over the replicates."""
    widths = [
        (block / np.maximum(block.sum(axis=1, keepdims=True), 1e-300)).max(axis=0).sum()
        for block in np.split(masses, REPLICATES, axis=1)
    ]
    return float(np.std(widths, ddof=1) / math.sqrt(REPLICATES))


def _sample(
    formulas: Sequence[_Formula], each: int, random: np.random.Generator
) -> tuple[Floats, Points]:
    count, axes = len(formulas), formulas[0].space[1]
    drawn = []
    for _ in range(REPLICATES):
        cube = qmc.Sobol(axes, rng=random).random_base2((count * each - 1).bit_length())
        blocks = cube[: count * each].reshape(count, each, axes) + 2.0**-31  # never exactly 0
        drawn += [formula.draw(block) for formula, block in zip(formulas, blocks, strict=True)]
    points = np.vstack(drawn)
    masses = np.empty((count, len(points)))
    for row, formula in zip(masses, formulas, strict=True):
        row[:] = formula.log_density(points)
    top = masses.max(axis=0)
    masses -= top
    total = np.exp(masses, out=masses).sum(axis=0)
    masses /= total
    masses /= masses.sum(axis=1, keepdims=True)
    volumes = np.exp(np.minimum(-top, 700)) / total / (each * REPLICATES)
    return masses, Points(read_only(points), read_only(volumes))


def _formula(distribution: Any, name: str) -> _Formula:
    family = type(distribution)
    if family is _DIRICHLET:

        def draw_shares(cube: Floats) -> Floats:
            gammas = np.maximum(gammaincinv(distribution.alpha, cube), 1e-300)
            return gammas / gammas.sum(axis=1, keepdims=True)

        space = ("simplex", len(distribution.alpha))
        return _Formula(lambda points: distribution.logpdf(points.T), draw_shares, space)
    if family is _NORMAL:
        centre, shape, freedom = distribution.mean, distribution.cov, np.inf
    elif family is _STUDENT:
        centre, shape, freedom = distribution.loc, distribution.shape, distribution.df
    else:
        raise ValueError(
            f"Object {name!r} is not a multivariate_normal, multivariate_t or dirichlet with its "
            "parameters given. For other families, draw samples and use from_samples."
        )
    if not np.isfinite(centre).all() or np.linalg.matrix_rank(shape) < len(centre):
        raise ValueError(f"Object {name!r} has a missing centre or a singular matrix.")
    root = np.linalg.cholesky(shape)

    def draw(cube: Floats) -> Floats:
        if np.isinf(freedom):
            return centre + ndtri(cube) @ root.T
        # Given the coordinates before it, each is again a t, with one more degree of freedom.
        offsets, squares = np.empty_like(cube), np.full(len(cube), float(freedom))
        for axis, levels in enumerate(cube.T):
            offsets[:, axis] = stdtrit(freedom + axis, levels) * np.sqrt(squares / (freedom + axis))
            squares += offsets[:, axis] ** 2
        return centre + offsets @ root.T

    return _Formula(distribution.logpdf, draw, ("real", len(centre)))
