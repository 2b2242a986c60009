"""qmlib beside its peers, on the same input. A disagreement between them stops the run."""

import sys
import warnings

import fastcluster
import inputs
import nbformat
import numpy as np
import ot
import pandas as pd
import skfda
import skfuzzy
from KDEpy import FFTKDE
from measure import QMLIB, as_time, run, timed
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less
from PIL import Image
from scipy.cluster.hierarchy import fcluster
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import pdist, squareform
from skbio.stats.distance import DistanceMatrix, permanova
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning

import qmlib
from qmlib.core.names import in_order_of_appearance
from qmlib.core.paths import DATA
from qmlib.datasets.flights import load_flights
from qmlib.densities.images.densities import FEATURES
from qmlib.densities.images.filters import blur, gaussian
from qmlib.workbook.reproduce import choose
from qmlib.workbook.studies.better_clustering import k_means, ten_quantiles

HEADER = ("Work", "Peer", "qmlib", "Peer's time", "Speed", "Target", "Met")
ITERATIONS = 20
EUROPEAN = {"sep": ";", "decimal": ","}


def row(work, peer, ours, theirs, target):
    ratio = theirs / ours
    speed = f"{ratio:.0f}×" if ratio >= 20 else f"{ratio:#.3g}×"
    met = "yes" if ratio >= target else "**no**"
    return work, peer, as_time(ours), as_time(theirs), speed, f"{target}×", met


def widths(scratch):
    for count, cells, target in ((2000, 256, 6), (276, 32_768, 4)):
        densities = inputs.densities(count, cells)
        ours, found = timed(lambda d=densities: qmlib.pairwise_width(d))
        theirs, expected = timed(lambda d=densities: pdist(d.masses, "cityblock"))
        assert_allclose(found, squareform(expected) / 2, atol=1e-12)
        work = f"`pairwise_width`, {count:,} × {cells:,} cells"
        yield row(work, "SciPy `pdist`, cityblock", ours, theirs, target)


def conceptual(scratch):
    table = inputs.table(10_000, levels=2)
    ends = table.normalised().values.reshape(len(table), -1)
    ours, fitted = timed(lambda: qmlib.ConceptualClustering(n_clusters=4).fit(table))
    theirs, tree = timed(lambda: fastcluster.linkage_vector(ends, "ward"))
    # The criteria differ, so only the four groups are common to the two trees.
    assert_array_equal(fitted.labels_, in_order_of_appearance(fcluster(tree, 4, "maxclust")))
    work = "`ConceptualClustering`, 10,000 × 8 intervals"
    yield row(work, "fastcluster `linkage_vector`, Ward", ours, theirs, 3)


def fuzzy(scratch):
    """All three take the same number of steps from the same representatives."""
    densities = inputs.densities(5000)
    start = np.random.default_rng(0).dirichlet(np.ones(4), len(densities))
    model = qmlib.FuzzyClustering(4, fuzziness=2, init=start, max_iter=ITERATIONS, tol=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        ours, _ = timed(lambda: model.fit(densities))
    work = f"`FuzzyClustering`, 5,000 × 256, 4 clusters, {ITERATIONS} iterations"

    theirs, (_, membership, *_, steps, _) = timed(
        lambda: skfuzzy.cmeans(densities.masses.T, 4, 2, 0, ITERATIONS, "cityblock", start.T)
    )
    assert steps == model.n_iter_ == ITERATIONS
    assert_allclose(model.membership_, membership.T, atol=1e-9)
    yield row(work, "scikit-fuzzy `cmeans`, cityblock", ours, theirs, 3)

    curves = skfda.FDataGrid(densities.masses)
    first = skfda.FDataGrid(densities.mixtures(start.T**2).masses.copy())
    peer = skfda.ml.clustering.FuzzyCMeans(
        n_clusters=4, init=first, metric=skfda.misc.metrics.l1_distance, max_iter=ITERATIONS, tol=0
    )
    theirs, _ = timed(lambda: peer.fit(curves))
    assert peer.n_iter_ == ITERATIONS
    assert_allclose(model.membership_, peer.membership_degree_, atol=0.01)  # by Simpson's rule
    yield row("the same", "scikit-fda `FuzzyCMeans`, L1", ours, theirs, 30)


def auto(scratch):
    table = inputs.table(2000)
    ours, fitted = timed(lambda: qmlib.AutoClustering().fit(table))
    theirs, expected = timed(lambda: k_means(ten_quantiles(table), range(2, 13)))
    assert_array_equal(fitted.labels_, in_order_of_appearance(expected))
    peer = "scikit-learn `KMeans`, 2–12 clusters, ten starts, with silhouettes"
    yield row("`AutoClustering`, 2,000 objects × 8 variables", peer, ours, theirs, 2)


def samples(scratch):
    frame, levels = inputs.raw_rows(2_000_000), [0, 0.1, 0.25, 0.5, 0.75, 0.9, 1]
    ours, table = timed(lambda: qmlib.QuantileTable.from_samples(frame, "batch", levels))
    theirs, expected = timed(lambda: frame.groupby("batch", sort=False).quantile(levels))
    assert_allclose(table.quantile_vectors, expected, atol=1e-12)
    work = "`from_samples`, 2 million rows, 2,000 groups, 4 variables"
    yield row(work, "pandas `groupby().quantile()`", ours, theirs, 2)


def raw_csv(scratch):
    """The flights, six times over, are real rows: short numbers, with many ties."""
    flights = load_flights()[["dest", "air_time", "dep_delay", "arr_delay"]].dropna()
    flights = pd.concat([flights] * 6)
    path, usual = scratch / "raw_rows.csv", "pandas `read_csv`, then `groupby().quantile()`"
    for work, frame, dialect in (
        ("`read_table`, 2 million raw rows of CSV, 43 levels", inputs.raw_rows(2_000_000), {}),
        ("the same, of flights", flights, {}),
        ("the same, with decimal commas", flights, EUROPEAN),
    ):
        frame.to_csv(path, index=False, **dialect)
        by = frame.columns[0]
        ours, table = timed(lambda by=by: qmlib.read_table(path, by=by))
        theirs, expected = timed(
            lambda by=by, dialect=dialect, levels=table.levels: (
                pd.read_csv(path, **dialect).groupby(by, sort=False).quantile(levels)
            )
        )
        assert_allclose(table.quantile_vectors, expected, atol=1e-12)
        yield row(work, usual, ours, theirs, 3)


def images(scratch):
    """`from_images` also decodes, so this calls the two steps that it takes after decoding."""
    pictures = list(inputs.pictures(40))
    for name, channels in (("grey", [[0.299], [0.587], [0.114]]), ("rgb", np.eye(3))):
        features = FEATURES[name]
        values = [(picture[..., :3].reshape(-1, 3) @ channels + 0.5) / 256 for picture in pictures]
        ours, found = timed(lambda f=features: [f.masses(f.count(p)) for p in pictures])
        theirs, expected = timed(lambda f=features, v=values: [_fft_kde(x, f.cells) for x in v])
        assert_array_less(np.abs(np.subtract(found, expected)).sum(axis=1) / 2, 0.05)
        work = f'Image densities, "{name}", 40 decoded images of 200 × 200'
        yield row(work, "KDEpy `FFTKDE`", ours, theirs, 5)


def image_files(scratch):
    """The target is at most twice the time that Pillow takes to decode the files on one thread."""
    sizes = ("png", 200, 200), ("jpg", 200, 200), ("jpg", 40, 1000), ("jpg", 8, 3500)
    for kind, count, side in sizes:
        picture = Image.fromarray(next(inputs.pictures(1, side))).convert("RGB")
        paths = [scratch / f"{side}_{number}.{kind}" for number in range(count)]
        for path in paths:
            picture.save(path, quality=90)
        ours, _ = timed(lambda p=paths: qmlib.DensitySet.from_images(p))
        theirs, _ = timed(lambda p=paths: [Image.open(path).load() and None for path in p])
        work = f"`from_images`, {count} {kind.upper()} files of {side:,} × {side:,}"
        yield row(work, "Pillow, only decoding, one thread", ours, theirs, 0.5)


def filters(scratch):
    """The image features have a filter of their own for as long as it meets this target."""
    plane = next(inputs.pictures(1))[..., 0].astype(float)
    kernel = gaussian(2)
    ours, found = timed(lambda: blur(plane, kernel))
    theirs, expected = timed(lambda: gaussian_filter(plane, 2, truncate=3))
    assert_allclose(found, expected, atol=1.5)
    yield row("A blur of 200 × 200", "SciPy `gaussian_filter`", ours, theirs, 3)


def _fft_kde(values, grid):
    """KDEpy needs its points to surround the data, so they run one cell beyond each end."""
    count, axes = values.shape
    bins = grid.shape[0]
    bandwidth = values.std(axis=0).mean() * count ** (-1 / (axes + 4))
    centres = (np.arange(-1, bins + 1) + 0.5) / bins
    points = np.stack(np.meshgrid(*[centres] * axes, indexing="ij"), -1).reshape(-1, axes)
    heights = FFTKDE(bw=bandwidth).fit(values).evaluate(points)
    heights = heights.reshape([bins + 2] * axes)[(slice(1, -1),) * axes].ravel()
    return heights / heights.sum()


def wasserstein(scratch):
    """POT takes weighted points, so it gets one in the middle of each bin."""
    table = qmlib.QuantileTable.from_histograms(inputs.histograms(1000))
    (column,) = table.distributions
    atoms = ((column.lower + column.upper) / 2).reshape(len(table), -1).T
    weights = column.probability.reshape(len(table), -1).T

    def batch(i):
        a, b = np.broadcast_arrays(atoms[:, [i]], atoms[:, i + 1 :])
        u, v = np.broadcast_arrays(weights[:, [i]], weights[:, i + 1 :])
        return ot.wasserstein_1d(a, b, u, v, p=2, require_sort=False)

    ours, found = timed(lambda: qmlib.pairwise_wasserstein(table))
    theirs, expected = timed(lambda: np.sqrt(np.concatenate([batch(i) for i in range(999)])))
    # Moving a bin's mass to its middle moves a distribution by at most half the widest bin.
    assert_allclose(found, squareform(expected), atol=(column.upper - column.lower).max())
    work = "`pairwise_wasserstein`, 1,000 histograms with 20 bins of their own"
    yield row(work, "POT `wasserstein_1d`, batched", ours, theirs, 100)


def kendall(scratch):
    """Kendall's correlation has a loop of its own for as long as it meets this target."""
    table = inputs.table(20_000)
    ours, fitted = timed(lambda: qmlib.QuantilePCA(correlation="kendall").fit(table))
    theirs, expected = timed(lambda: pd.DataFrame(table.quantile_vectors).corr("kendall"))
    assert_allclose(fitted.correlation_, expected, atol=1e-9)
    yield row("Kendall PCA, 20,000 objects × 8 variables", "pandas `corr`", ours, theirs, 2)


def self_updating(scratch):
    """The gain is in the later steps, so it depends on how soon the groups settle."""
    for kind, scatter in (("groups apart", 0.015), ("groups that touch", 0.05)):
        densities = inputs.densities(1000, scatter=scatter)
        ours, fitted = timed(lambda d=densities: qmlib.SelfUpdatingClustering().fit(d))
        theirs, expected = timed(lambda d=densities: _as_printed(d.masses))
        found = fitted.representatives_.masses[fitted.labels_]
        assert_array_less(np.abs(found - expected).sum(axis=1), 0.01)
        work = f"`SelfUpdatingClustering`, 1,000 × 256, {kind} ({fitted.n_iter_} steps)"
        yield row(work, "Algorithm 3 as printed, in NumPy and SciPy", ours, theirs, 2)


def _as_printed(masses):
    mean, movement = None, 1
    while movement >= 1e-4:
        pairs = pdist(masses, "cityblock") / 2
        mean, widths = mean or pairs.mean(), squareform(pairs)
        kernel = np.where(widths <= mean, np.exp(-widths / (0.1 * mean)), 0)
        before, masses = masses, kernel @ masses / kernel.sum(axis=1, keepdims=True)
        movement = np.abs(masses - before).sum(axis=1).max() / 2
    return masses


def groups(scratch):
    table, labels = inputs.table(2000), inputs.groups(2000)
    distances = DistanceMatrix(qmlib.pairwise_wasserstein(table, scale=True))
    ours, found = timed(lambda: qmlib.compare_groups(table, labels, permutations=9999))
    theirs, expected = timed(lambda: permanova(distances, labels, permutations=9999))
    ratio = found.share_explained / (1 - found.share_explained) * (2000 - 4) / (4 - 1)
    assert_allclose([ratio, found.pvalue], expected[["test statistic", "p-value"]].tolist())
    work = "`compare_groups`, 2,000 objects × 8 variables, 9,999 permutations"
    yield row(work, "scikit-bio `permanova`, given the distances", ours, theirs, 10)


def classifier(scratch):
    """Both learn 5,000 objects and classify 1,000 others. A forest grows with the overlap."""
    table, groups = inputs.table(6000), inputs.groups(6000)
    quantiles, random = table.values.reshape(6000, -1), np.random.default_rng(0)
    for kind, noise in (("classes apart", 0), ("15% of the labels wrong", 0.2)):
        y = np.where(random.random(6000) < noise, random.permutation(groups), groups)[:5000]
        model, forest = qmlib.DistributionClassifier(), RandomForestClassifier(random_state=0)
        ours, found = timed(lambda m=model, y=y: m.fit(table[:5000], y).predict(table[5000:]))
        theirs, expected = timed(
            lambda f=forest, y=y: f.fit(quantiles[:5000], y).predict(quantiles[5000:])
        )
        assert np.mean(found == groups[5000:]) >= np.mean(expected == groups[5000:])
        work = f"`DistributionClassifier`, 5,000 objects × 8 variables, {kind}"
        yield row(work, "scikit-learn's default forest", ours, theirs, 2)


def reproduce(scratch):
    """The target is at most twice the time of as many notebooks that do next to nothing."""
    count = len(choose([]))
    theirs = count * _one_line(scratch)
    ours = run(QMLIB, "reproduce", "--strict", "--out", scratch / "figures")
    peer = f"papermill, {count} notebooks that draw one line"
    yield row(f"`qmlib reproduce`, all {count} notebooks", peer, ours, theirs, 0.5)


def analyze_bakeries(scratch):
    """The target is at most twice the time of one such notebook, or thrice on first use."""
    options = "--by", "bakery", "--response", "loaf_volume_ml", "--out", scratch / "report"
    command = QMLIB, "analyze", DATA / "examples" / "bakeries.csv", *options
    theirs, cache = _one_line(scratch), str(scratch / "compiled")
    first = run(*command, NUMBA_CACHE_DIR=cache)
    later = timed(lambda: run(*command, NUMBA_CACHE_DIR=cache))[0]
    peer = "papermill, a notebook that draws one line"
    yield row("`qmlib analyze` on the bakeries", peer, later, theirs, 0.5)
    yield row("the same on first use", peer, first, theirs, 0.33)


def _one_line(scratch):
    line = scratch / "line.ipynb"
    cell = nbformat.v4.new_code_cell("import seaborn\nseaborn.lineplot(x=[0, 1], y=[0, 1])")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), line)
    papermill = [sys.executable, "-m", "papermill", line, line, "-k", "python3", "-l", "python"]
    return timed(lambda: run(*papermill), patience=6)[0]


ROWS = (
    widths,
    conceptual,
    fuzzy,
    auto,
    samples,
    raw_csv,
    images,
    image_files,
    filters,
    wasserstein,
    kendall,
    self_updating,
    groups,
    classifier,
    reproduce,
    analyze_bakeries,
)
