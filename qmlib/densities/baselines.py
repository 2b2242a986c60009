"""The five methods that the cluster-width paper compares itself with.

Each is a reimplementation from an outline of the method, not its authors' code, and its
docstring states the settings. They are sized for the paper's examples: a few hundred densities.
All five are called in the same way.

Parameters
----------
densities : DensitySet
n_clusters : int
seed : int
    Seeds the random starts of the methods that have any.

Returns
-------
array of shape (objects,)
    The cluster of each density, counted from 0 in order of appearance.

Examples
--------
>>> densities = DensitySet.from_histograms([[9, 1], [8, 2], [2, 8], [1, 9]], [0, 1, 2])
>>> {tuple(method(densities, 2, 0).tolist()) for method in COMPARISON_METHODS.values()}
{(0, 0, 1, 1)}
"""

from collections.abc import Callable

import numpy as np
import pywt
from scipy.linalg import eigh
from scipy.special import softmax
from sklearn.cluster import KMeans

from qmlib.core.names import in_order_of_appearance
from qmlib.core.types import Floats, Labels
from qmlib.densities.density_set import DensitySet
from qmlib.densities.self_updating import SelfUpdatingClustering
from qmlib.densities.width import pairwise_width

NEIGHBOURS = 10
KEPT_ENERGY = 0.99


def k_means(densities: DensitySet, n_clusters: int, seed: int) -> Labels:
    """Lloyd's algorithm in the distance ∫(f − g)² = Σ (p − q)² / volume; the best of ten starts."""
    volumes = densities.volumes
    volumes = volumes.clip(volumes[volumes > 0].min(initial=volumes.max() or 1))  # point masses
    return _k_means(densities.masses / np.sqrt(volumes), n_clusters, seed)


def goh_vidal(densities: DensitySet, n_clusters: int, seed: int) -> Labels:
    """Laplacian eigenmaps on the sphere of square-root densities, then k-means.

    The distance is the angle arccos ∫√(fg). Each density is joined to its ten nearest (fewer
    if the average cluster is smaller than that) with the weight exp(−angle² / mean angle²).
    """
    roots = np.sqrt(densities.masses)
    angles = np.arccos(np.minimum(roots @ roots.T, 1)).round(7)  # so that equal angles tie
    heat = np.exp(-(angles**2) / (np.mean(angles**2) or 1))
    neighbours = min(NEIGHBOURS, max(len(roots) // n_clusters - 1, 1), len(roots) - 1)
    near = angles <= np.sort(angles, axis=1)[:, [neighbours]]
    # Faint links between all pairs decide which pieces of a broken graph belong together.
    weights = heat * np.where(near | near.T, 1, 1e-6)
    degrees = np.diag(weights.sum(axis=1))
    _, embedding = eigh(degrees - weights, degrees, subset_by_index=(0, n_clusters - 1))
    return _k_means(embedding, n_clusters, seed)


def vovan_pham_gia(densities: DensitySet, n_clusters: int, seed: int) -> Labels:
    """Merge the two clusters whose union has the least width, until `n_clusters` remain.

    This is the hierarchical one of their two methods. It draws nothing at random.
    """
    envelopes = densities.masses.copy()  # f_max of each cluster
    labels = np.arange(len(envelopes))
    widths = np.array(pairwise_width(densities)).round(12)
    np.fill_diagonal(widths, np.inf)
    # A union only widens as it grows, so an old width is a lower bound: renew it when it is least.
    stale = np.zeros(widths.shape, bool)
    for _ in range(len(labels) - n_clusters):
        a, b = divmod(int(widths.argmin()), len(labels))
        while stale[a, b]:
            widths[a, b] = widths[b, a] = round(np.maximum(*envelopes[[a, b]]).sum() - 1, 12)
            stale[a, b] = stale[b, a] = False
            a, b = divmod(int(widths.argmin()), len(labels))
        labels[labels == b] = a
        envelopes[a] = np.maximum(envelopes[a], envelopes[b])
        widths[a] = widths[:, a] = np.maximum(widths[a], widths[b])
        widths[b] = widths[:, b] = np.inf
        stale[a] = stale[:, a] = True
    return in_order_of_appearance(labels)


def montanari_calo(densities: DensitySet, n_clusters: int, seed: int) -> Labels:
    """A von Mises–Fisher mixture on the wavelet coefficients of the square-root densities.

    The Haar transform runs along the cells' root masses, which keeps ∫√(fg) whatever the cells'
    sizes. The largest coefficients, with 99% of the energy, are kept. EM starts from k-means.
    """
    roots = np.sqrt(densities.masses)
    coefficients = np.hstack(pywt.wavedec(roots, "haar", mode="zero"))
    energy = np.mean(coefficients**2, axis=0)
    ranked = np.argsort(-energy, kind="stable")
    points = coefficients[:, ranked[: np.searchsorted(energy[ranked].cumsum(), KEPT_ENERGY) + 2]]
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    start = _k_means(points, n_clusters, seed)
    shares = np.eye(start.max() + 1)[start]
    for _ in range(100):
        previous, shares = shares, _von_mises_fisher_step(points, shares)
        if np.abs(shares - previous).max() < 1e-6:
            break
    return in_order_of_appearance(shares.argmax(axis=1))


def chen_hung(densities: DensitySet, n_clusters: int, seed: int) -> Labels:
    """Algorithm 3's self-updating process with twice its window: a fifth of the mean distance.

    It finds its own number of clusters and draws nothing at random.
    """
    return SelfUpdatingClustering(window=1 / 5).fit(densities).labels_


# By the names of the rows of Tables 1 and 2.
COMPARISON_METHODS: dict[str, Callable[[DensitySet, int, int], Labels]] = {
    "k-Means": k_means,
    "Goh and Vidal": goh_vidal,
    "Tai and Pham-Gia": vovan_pham_gia,
    "Montanari and Calo": montanari_calo,
    "Chen and Hung": chen_hung,
}


def _k_means(points: Floats, n_clusters: int, seed: int) -> Labels:
    if points.shape[1] > len(points):  # n points span n dimensions at most, however many cells
        variances, axes = eigh(points @ points.T)
        points = axes * np.sqrt(variances.clip(0))
    labels = KMeans(n_clusters, n_init=10, random_state=seed).fit_predict(points)
    return in_order_of_appearance(labels)


def _von_mises_fisher_step(points: Floats, shares: Floats) -> Floats:
    """One round of EM: each unit vector's new shares in the components (points × components)."""
    dimension, sizes = points.shape[1], shares.sum(axis=0).clip(1e-12)
    resultants = shares.T @ points
    lengths = np.linalg.norm(resultants, axis=1).clip(1e-300)
    mean_length = np.minimum(lengths / sizes, 1 - 1e-9)
    kappa = mean_length * (dimension - mean_length**2) / (1 - mean_length**2)
    # log κ^ν / I_ν(κ) by Debye's expansion: the Bessel function itself underflows at such orders.
    order = dimension / 2 - 1
    radius = np.hypot(order, kappa)
    log_constant = order * np.log(order + radius) - radius + np.log(radius) / 2
    cosines = points @ resultants.T / lengths
    return softmax(np.log(sizes) + log_constant + kappa * cosines, axis=1)
