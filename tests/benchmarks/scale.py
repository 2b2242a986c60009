"""Time and peak memory at the usual size and ten times it, each in a process of its own.

The memory is that of all the job's processes, with Python, its libraries and the input.
"""

import shutil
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


def _maps(kind, table, groups):
    return len(kind().fit_transform(table)) == len(table)


def _predicts(kind, table, groups):
    return kind(response=table.variables[0]).fit(table).score(table) > 0.5


# Each asks its question, and checks the answer.
QUESTIONS = {
    "DistributionPCA": _maps,
    "compare_groups": lambda compare, table, groups: compare(table, groups).pvalue == 0.001,
    "find_outliers": lambda find, table, groups: not find(table).unusual,
    "DistributionClassifier": lambda kind, x, y: kind().fit(x, y).score(x, y) > 0.99,
    "WassersteinRegression": _predicts,
    "LookupTableRegressor": _predicts,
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
    for name in QUESTIONS:
        results = [apart(ask, name, size) for size in sizes]
        yield row(f"`{name}`, 8 variables", sizes, "objects", results, 2e9)


def many_rows(scratch):
    """Each object's rows are spread over all the files."""
    sizes, results, folder = (20_000_000, 200_000_000), [], scratch / "parts"
    folder.mkdir()
    for part in range(1, 21):
        frame = inputs.raw_rows(10_000_000, part=part)[["batch", "a", "b"]]
        frame.to_parquet(folder / f"{part:02}.parquet")
        if part * len(frame) in sizes:
            results.append(apart(read, folder, part * len(frame)))
    shutil.rmtree(folder)
    yield row("`read_table`, a Parquet folder, 2 variables", sizes, "rows", results, 2e9)


def large_reports(scratch):
    def analyze(frame):
        path, out = scratch / "rows.parquet", scratch / f"report_{len(frame)}"
        frame.to_parquet(path)
        seconds, _, peak = watched(QMLIB, "analyze", path, "--by", "batch", "--out", out)
        assert len(pd.read_csv(out / "clusters.csv")) == frame.batch.nunique()
        return seconds, peak

    sizes = 2_000_000, 20_000_000
    results = [analyze(inputs.raw_rows(size)) for size in sizes]
    yield row("`qmlib analyze`, 2,000 objects, 4 variables", sizes, "rows", results, 2e9)
    sizes = 10_000, 100_000
    results = [analyze(inputs.raw_rows(30 * size, size)) for size in sizes]
    yield row("`qmlib analyze`, 30 rows each, 4 variables", sizes, "objects", results, 2e9)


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
    assert QUESTIONS[name](getattr(qmlib, name), table, groups)
    print(time.perf_counter() - start)


def read(folder, rows):
    start = time.perf_counter()
    table = qmlib.read_table(folder, by="batch")
    print(time.perf_counter() - start)
    assert table.counts[:, 0].sum() == int(rows)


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


ROWS = (many_objects, questions, many_rows, large_reports, many_images, dask)

if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
