"""Time and peak memory at the usual size and ten times it, each in a process of its own.

The memory is that of all the job's processes, with Python, its libraries and the input.
"""

import sys
import time

import inputs
import joblib
import numpy as np
import pandas as pd
from measure import QMLIB, as_size, as_time, watched
from numpy.testing import assert_allclose, assert_array_equal

import qmlib

HEADER = ("Work", "Usual", "Time", "Memory", "Ten times", "Time", "Memory", "Limit", "Met")
ESTIMATORS = {
    "ConceptualClustering": ({"n_clusters": 4}, lambda n: inputs.table(n, levels=2), "8 intervals"),
    "FuzzyClustering": ({"n_clusters": 4}, inputs.densities, "256 cells"),
    "AutoClustering": ({}, inputs.densities, "256 cells"),
}


def row(work, sizes, unit, results, limit):
    cells = [
        cell
        for size, (seconds, peak) in zip(sizes, results, strict=True)
        for cell in (f"{size:,} {unit}", as_time(seconds), as_size(peak))
    ]
    return work, *cells, as_size(limit), "yes" if results[-1][1] <= limit else "**no**"


def apart(job, *arguments):
    """Run one of the jobs below in a new process; return its own timing and its peak memory."""
    _, seconds, peak = watched(sys.executable, __file__, job.__name__, *arguments)
    return float(seconds), peak


def many_objects(scratch):
    sizes = 10_000, 100_000
    for name, limit in zip(ESTIMATORS, (1e9, 2e9, 2e9), strict=True):
        results = [apart(cluster, name, size) for size in sizes]
        yield row(f"`{name}`, {ESTIMATORS[name][2]}", sizes, "objects", results, limit)


def questions(scratch):
    sizes = 10_000, 100_000
    for name in ("compare_groups", "find_outliers", "DistributionClassifier"):
        results = [apart(ask, name, size) for size in sizes]
        yield row(f"`{name}`, 8 variables", sizes, "objects", results, 2e9)


def many_rows(scratch):
    """The limit is three times the size of the DataFrame."""
    sizes, results = (2_000_000, 20_000_000), []
    for size in sizes:
        frame, path, out = inputs.raw_rows(size), scratch / f"{size}.parquet", scratch / str(size)
        frame.to_parquet(path)
        seconds, _, peak = watched(QMLIB, "analyze", path, "--by", "batch", "--out", out)
        assert len(pd.read_csv(out / "clusters.csv")) == frame.batch.nunique()
        results.append((seconds, peak))
    work = "`qmlib analyze`, Parquet, 5 columns"
    yield row(work, sizes, "rows", results, 3 * frame.memory_usage().sum())


def many_images(scratch):
    """The limit is the smaller run's memory, plus the added densities and a quarter again."""
    sizes = 1000, 10_000
    folders = [inputs.image_folder(scratch / str(size), size) for size in sizes]
    results = [apart(describe, folder) for folder in folders]
    each = qmlib.DensitySet.from_images(folders[0] / "00000.jpg").masses.nbytes
    limit = results[0][1] + 1.25 * each * (sizes[1] - sizes[0])
    yield row("`from_images`, 200 × 200", sizes, "images", results, limit)


def dask(scratch):
    seconds, peak = apart(describe_on_a_cluster, inputs.image_folder(scratch / "images", 1000))
    work = "`from_images`, local Dask cluster"
    yield work, "1,000 images", as_time(seconds), as_size(peak), *[""] * 5


def cluster(name, size):
    settings, make, _ = ESTIMATORS[name]
    estimator, objects = getattr(qmlib, name)(**settings), make(int(size))
    estimator.fit(objects[:100])  # loads the compiled loops
    start = time.perf_counter()
    estimator.fit(objects)
    print(time.perf_counter() - start)
    assert np.mean(estimator.labels_ == inputs.groups(len(objects))) > 0.99


def ask(name, size):
    table, groups = inputs.table(int(size)), inputs.groups(int(size))
    start = time.perf_counter()
    if name == "compare_groups":
        assert qmlib.compare_groups(table, groups).pvalue == 0.001
    elif name == "find_outliers":
        assert not qmlib.find_outliers(table).unusual
    else:
        assert qmlib.DistributionClassifier().fit(table, groups).score(table, groups) > 0.99
    print(time.perf_counter() - start)


def describe(folder):
    start = time.perf_counter()
    densities = qmlib.DensitySet.from_images(folder)
    print(time.perf_counter() - start)
    assert_array_equal(densities.masses[:100], densities.masses[-100:])
    return densities


def describe_on_a_cluster(folder):
    from distributed import Client

    client = Client(host="127.0.0.1", dashboard_address=None)
    with client, joblib.parallel_config(backend="dask"):
        densities = describe(folder)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    at_home = qmlib.DensitySet.from_images([f"{folder}/{name}" for name in densities.objects[:20]])
    assert_allclose(densities.masses[:20], at_home.masses, atol=1e-15)


ROWS = (many_objects, questions, many_rows, many_images, dask)

if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
