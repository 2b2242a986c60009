"""AutoClustering beside its rivals, and the pictures of notebook 13."""

from collections.abc import Iterable, Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

from qmlib.clustering.auto import AutoClustering
from qmlib.clustering.gaps import Gaps
from qmlib.clustering.validity import Method, error_rate
from qmlib.core.progress import progress
from qmlib.core.types import Floats, Labels
from qmlib.datasets.suite import STRAY, Case
from qmlib.densities.baselines import COMPARISON_METHODS
from qmlib.densities.density_set import DensitySet
from qmlib.densities.fuzzy import FuzzyClustering
from qmlib.densities.self_updating import SelfUpdatingClustering
from qmlib.densities.width import pairwise_width
from qmlib.plots.style import GREY, PALETTE
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.pca import DistributionPCA


def ten_quantiles(table: QuantileTable) -> Floats:
    """What a user would give k-means: each variable scaled to unit variance between objects."""
    values = table.at_levels(np.linspace(0.05, 0.95, 10)).values
    deviations = np.sqrt(values.var(axis=0).mean(axis=1, keepdims=True))
    return (values / np.where(deviations > 0, deviations, 1)).reshape(len(table), -1)


def k_means(points: Floats, counts: Iterable[int], seed: int = 0, starts: int = 10) -> Labels:
    """k-means with each of the `counts`, and of those results the one with the best silhouette."""
    tries = [KMeans(k, n_init=starts, random_state=seed).fit_predict(points) for k in counts]
    return max(tries, key=lambda labels: silhouette_score(points, labels))


def hdbscan(densities: DensitySet) -> Labels:
    """scikit-learn's defaults on the widths. What it calls noise joins its nearest cluster."""
    widths = pairwise_width(densities).round(12)
    labels = HDBSCAN(metric="precomputed", copy=True).fit_predict(widths)
    return labels[np.where(labels >= 0, widths, np.inf).argmin(axis=1)]


def _k_means_unaided(densities: DensitySet, _: int, seed: int) -> Labels:
    # Counts give tied distances. A seeded nudge settles them, where rounding noise would vary.
    points = np.random.default_rng(seed).normal(DistributionPCA().fit_transform(densities), 1e-9)
    return k_means(points, range(2, min(8, len(points))), seed, starts=1)


def _fca(densities: DensitySet, n_clusters: int, seed: int) -> Labels:
    """The paper's fuzzy clustering, with its m = 2 and ample time to settle."""
    model = FuzzyClustering(n_clusters, fuzziness=2, max_iter=3000, random_state=seed)
    return model.fit_predict(densities)


METHODS: dict[str, Method] = {
    "AutoClustering": lambda d, _, seed: AutoClustering(random_state=seed).fit_predict(d),
    "HDBSCAN": lambda d, _, seed: hdbscan(d),
    "k-means": _k_means_unaided,
    "Algorithm 3": lambda d, _, seed: SelfUpdatingClustering().fit_predict(d),
    "AutoClustering, told": lambda d, k, seed: AutoClustering(k, random_state=seed).fit_predict(d),
    "k-means, told": COMPARISON_METHODS["k-Means"],
    "FCA, told": _fca,
}


def contest(
    cases: Iterable[Case], seed: int, methods: Mapping[str, Method] = METHODS
) -> pd.DataFrame:
    """A row per case and method: the clusters found, whether that is right, and the error in %."""
    rows = []
    with threadpool_limits(1):  # on such small sets more threads only wait for each other
        for case in progress(cases, "Clustering"):
            scored = case.truth != STRAY
            for name, method in methods.items():
                labels = np.asarray(method(case.densities, case.n_clusters, seed))
                error, found = error_rate(case.truth[scored], labels[scored]), len(set(labels))
                rows.append((case.family, name, found, found == case.n_clusters, 100 * error))
    return pd.DataFrame(rows, columns=["family", "method", "found", "right", "error"])


def errors_by_family(results: pd.DataFrame) -> pd.DataFrame:
    """The mean errors of a `contest`, with a row for each family and a column for each method."""
    errors = results.pivot_table("error", "family", "method", sort=False)
    return errors.rename_axis(index=None, columns=None)


def error_heatmap(results: pd.DataFrame) -> Figure:
    errors = errors_by_family(results)
    errors.loc["all ten"] = errors.mean()
    figure, ax = plt.subplots(figsize=(8, 4.4))
    headed = errors.rename(columns=lambda name: name.replace(", ", ",\n"))
    sns.heatmap(headed, ax=ax, annot=True, fmt=".1f", cmap="Oranges", vmax=75, cbar=False)
    ax.axvline(errors.columns.get_loc("AutoClustering, told"), color="white", linewidth=8)
    ax.axhline(len(errors) - 1, color="white", linewidth=8)
    ax.set_title("Densities misplaced (%)")
    ax.xaxis.tick_top()
    ax.tick_params(length=0, labelrotation=0)
    return figure


def density_map(ax: Axes, densities: DensitySet, colours: Sequence[str], title: str) -> None:
    """A dot per density, on the first two principal components."""
    x, y = DistributionPCA(2).fit_transform(densities).to_numpy().T
    ax.scatter(x, y, c=colours, s=14, linewidths=0.3, edgecolors="white")
    ax.set_aspect("equal", "datalim")
    ax.set(title=title, xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=GREY)


def border_strips(points: pd.DataFrame, borders: Mapping[str, tuple[Labels, Labels]]) -> Figure:
    """For each pair of groups, a tick per object on the line from centre to centre."""
    gaps = Gaps(squareform(pdist(points)))
    figure, axes = plt.subplots(len(borders), figsize=(7, 1.3 * len(borders)))
    for ax, (name, (first, second)) in zip(axes, borders.items(), strict=True):
        colours = np.repeat(PALETTE[:2], [len(first), len(second)])
        ax.vlines(gaps.lines(first, second)[0], 0, 1, colors=list(colours), linewidth=1.1)
        separation, chance = gaps.separation(first, second), gaps.chance(first, second)
        odds = f"{chance:.0%}" if chance >= 0.01 else "under 1%"
        ax.set(title=f"{name}: separation {separation:.1f}, chance {odds}", ylim=(-0.2, 1.2))
        ax.spines["left"].set_visible(False)
        ax.set_yticks([])
        ax.locator_params("x", nbins=5)
    axes[-1].set_xlabel("Place on the line, $t$")
    return figure
