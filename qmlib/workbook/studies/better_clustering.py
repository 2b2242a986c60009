"""AutoClustering beside the paper's comparison methods and two everyday choices."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

from qmlib.clustering.auto import AutoClustering
from qmlib.clustering.validity import Method, error_rate
from qmlib.core.progress import progress
from qmlib.core.types import Labels
from qmlib.datasets.suite import STRAY, Case
from qmlib.densities.baselines import COMPARISON_METHODS
from qmlib.densities.density_set import DensitySet
from qmlib.densities.fuzzy import FuzzyClustering
from qmlib.densities.self_updating import SelfUpdatingClustering
from qmlib.densities.width import pairwise_width


def hdbscan(densities: DensitySet) -> Labels:
    """scikit-learn's defaults on the widths. What it calls noise joins its nearest cluster."""
    widths = pairwise_width(densities).round(12)
    labels = HDBSCAN(metric="precomputed", copy=True).fit_predict(widths)
    return labels[np.where(labels >= 0, widths, np.inf).argmin(axis=1)]


def k_means_by_silhouette(densities: DensitySet, seed: int) -> Labels:
    """Of 2 to 8 clusters by k-means on the masses, those with the best silhouette in widths."""
    widths = pairwise_width(densities)
    counts = range(2, min(9, len(densities)))
    # Counts give tied distances. A seeded nudge settles them, where rounding noise would vary.
    points = np.random.default_rng(seed).normal(densities.masses, 1e-9)
    tries = [KMeans(k, random_state=seed).fit_predict(points) for k in counts]
    return max(tries, key=lambda labels: silhouette_score(widths, labels, metric="precomputed"))


def fca(densities: DensitySet, n_clusters: int, seed: int) -> Labels:
    """The paper's fuzzy clustering, with its m = 2 and ample time to settle."""
    model = FuzzyClustering(n_clusters, fuzziness=2, max_iter=3000, random_state=seed)
    return model.fit_predict(densities)


UNAIDED: dict[str, Method] = {
    "AutoClustering": lambda d, _, seed: AutoClustering().fit_predict(d),
    "Algorithm 3": lambda d, _, seed: SelfUpdatingClustering().fit_predict(d),
    "Chen and Hung": COMPARISON_METHODS["Chen and Hung"],
    "HDBSCAN": lambda d, _, seed: hdbscan(d),
    "k-Means by silhouette": lambda d, _, seed: k_means_by_silhouette(d, seed),
}
TOLD_THE_COUNT: dict[str, Method] = {
    "AutoClustering, told": lambda d, k, seed: AutoClustering(k).fit_predict(d),
    "FCA": fca,
    **{name: method for name, method in COMPARISON_METHODS.items() if name not in UNAIDED},
}


def contest(methods: dict[str, Method], cases: Iterable[Case], seed: int) -> pd.DataFrame:
    """A row per case and method: the clusters there are and were found, and the error in %."""
    rows = []
    with threadpool_limits(1):  # on such small sets more threads only wait for each other
        for case in progress(cases, "Clustering"):
            scored = case.truth != STRAY
            for name, method in methods.items():
                labels = np.asarray(method(case.densities, case.n_clusters, seed))
                error = 100 * error_rate(case.truth[scored], labels[scored])
                rows.append((case.family, name, case.n_clusters, len(set(labels)), error))
    results = pd.DataFrame(rows, columns=["family", "method", "clusters", "found", "error"])
    return results.assign(right=100.0 * (results["found"] == results["clusters"]))
