"""Work that has no peer to race, on a small input and a large one."""

from functools import partial

import inputs
import matplotlib.pyplot as plt
import numpy as np
from measure import QMLIB, as_time, run, timed
from scipy import stats

import qmlib
from qmlib.densities.univariate import maximum_pieces
from qmlib.plots import densities as density_plots
from qmlib.plots import factors, trees
from qmlib.plots.style import use_style
from qmlib.quantiles.blocks import strict_blocks
from qmlib.workbook.chapter import render

HEADER = ("Work", "Small", "Time", "Large", "Time")


def row(work, call, make, sizes, unit):
    """Time `call(make(size))` at both sizes, leaving out the making."""
    times = [timed(partial(call, make(size)), patience=0.3)[0] for size in sizes]
    pairs = [(f"{size:,} {unit}", as_time(time)) for size, time in zip(sizes, times, strict=True)]
    return work, *pairs[0], *pairs[1]


def pca(scratch):
    for correlation in ("spearman", "kendall"):
        fit = qmlib.QuantilePCA(correlation=correlation).fit
        work = f"{correlation.title()} PCA"
        yield row(f"{work}, 8 variables", fit, inputs.table, (20, 20_000), "objects")
        dual = lambda count: inputs.table(count).dual()  # noqa: E731
        yield row(f"{work}, dual", fit, dual, (20, 200), "objects")


def regression(scratch):
    blocks = partial(strict_blocks, response="variable 1")
    yield row("Monotone blocks segmentation", blocks, inputs.table, (20, 100_000), "objects")
    fit = qmlib.LookupTableRegressor(response="variable 1").fit
    yield row("`LookupTableRegressor`", fit, inputs.table, (20, 100_000), "objects")
    fit = qmlib.WassersteinRegression(response="variable 1").fit
    yield row(
        "`WassersteinRegression`, 1,000 resamples", fit, inputs.table, (20, 100_000), "objects"
    )


def questions(scratch):
    calls = {
        "`compare_groups`": lambda table: qmlib.compare_groups(table, inputs.groups(len(table))),
        "`find_outliers`": qmlib.find_outliers,
        "`DistributionClassifier`": lambda table: qmlib.DistributionClassifier().fit(
            table, inputs.groups(len(table))
        ),
    }
    for work, call in calls.items():
        yield row(work, call, inputs.table, (20, 10_000), "objects")


def formulas(scratch):
    def normals(count):
        return [stats.norm(mean, 1 + mean % 1) for mean in np.linspace(0, 9.5, count)]

    yield row("Algorithm 1", maximum_pieces, normals, (3, 100), "normals")
    yield row(
        "`from_distributions`", qmlib.DensitySet.from_distributions, normals, (3, 100), "normals"
    )


def auto(scratch):
    fit = qmlib.AutoClustering().fit
    yield row("`AutoClustering`, a table", fit, inputs.table, (20, 10_000), "objects")
    yield row("`AutoClustering`, densities", fit, inputs.densities, (20, 10_000), "objects")
    stability = lambda densities: fit(densities).stability_  # noqa: E731
    yield row("the same, with `stability_`", stability, inputs.densities, (20, 1000), "objects")


def reading(scratch):
    def saved(suffix, rows):
        frame, path = inputs.raw_rows(rows, objects=20), scratch / f"{rows}.{suffix}"
        {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}[suffix](
            path, index=False
        )
        return path

    def quantiles(count):
        inputs.table(count).to_csv(scratch / f"quantiles{count}.csv")
        return scratch / f"quantiles{count}.csv"

    read = partial(qmlib.read_table, by="batch")
    for suffix, most in (("csv", 1_000_000), ("xlsx", 20_000), ("parquet", 1_000_000)):
        work = f"`read_table`, raw rows, .{suffix}"
        yield row(work, read, partial(saved, suffix), (1000, most), "rows")
    yield row("`read_table`, quantiles, .csv", qmlib.read_table, quantiles, (20, 10_000), "objects")


def plotting(scratch):
    def drawn(plot, *arguments):
        figure, ax = plt.subplots()
        plot(ax, *arguments)
        render(figure, "png")
        plt.close(figure)

    def paths(ax, table):
        fitted = qmlib.QuantilePCA().fit(table)
        factors.arrow_paths(ax, fitted.transform(table), fitted.summary())

    def tree(count):
        return qmlib.ConceptualClustering().fit(inputs.table(count))

    use_style()
    for name, plot, make, most in (
        ("density curves", density_plots.density_curves, inputs.densities, 2000),
        ("factor plane", paths, inputs.table, 100),
        ("dendrogram", trees.dendrogram, tree, 100),
    ):
        yield row(f"Plot to PNG: {name}", partial(drawn, plot), make, (10, most), "objects")


def analyze(scratch):
    def report(path, *options):
        return as_time(run(QMLIB, "analyze", path, "--out", f"{path}_report", *options))

    times = []
    for objects in (20, 2000):
        inputs.raw_rows(100 * objects, objects).to_csv(
            path := scratch / f"{objects}.csv", index=False
        )
        times += [f"{objects:,} objects", report(path, "--by", "batch", "--response", "a")]
    yield "`qmlib analyze`, 100 raw rows an object, with a response", *times
    times = []
    for count in (20, 300):
        times += [f"{count} images", report(inputs.image_folder(scratch / str(count), count))]
    yield "`qmlib analyze`, images of 200 × 200", *times


ROWS = (pca, regression, questions, formulas, auto, reading, plotting, analyze)
