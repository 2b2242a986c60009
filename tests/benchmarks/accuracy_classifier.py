"""The classifier beside a forest on tables, and beside the nearest neighbour on images."""

import tempfile
import warnings
from pathlib import Path

import labelled
import numpy as np
import pandas as pd
from PIL import Image
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import (
    LeaveOneOut,
    StratifiedGroupKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
)

from qmlib import DensitySet, DistributionClassifier, QuantileTable, pairwise_width, read_table
from qmlib.datasets.flights import load_flights, load_weather
from qmlib.datasets.image_sets import image_files, load_flowers, load_textures

SEEDS = (2, 3, 4)  # the classifier was designed on the folds of seeds 0 and 1
PERIODS = {"p1": "early", "p5": "late", "p6": "late"}


def forest(train, y, test):
    moments = (t.describe()[["mean", "std"]].to_numpy().reshape(len(t), -1) for t in (train, test))
    return RandomForestClassifier(random_state=0).fit(next(moments), y).predict(next(moments))


def nearest_neighbour(train, y, test):
    return y[pairwise_width(test, train).argmin(axis=1)]


def errors(objects, y, splits, rival=forest):
    y, found = np.asarray(y, str), []
    for train, test in splits:
        ours = DistributionClassifier().fit(objects[train], y[train]).classify(objects[test])
        columns = {
            rival.__name__.capitalize().replace("_", " "): (
                rival(objects[train], y[train], objects[test]) != y[test]
            ),
            "Classifier": ours["class"] != y[test],
            "Expected by its probabilities": 1 - ours["probability"],
            "Flagged unfamiliar": ours["unfamiliar"],
        }
        found.append(pd.DataFrame(columns))
    return pd.concat(found).mean()


def five_folds(y, groups=None):
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings(action="ignore"):  # some classes have fewer than five objects
        splits = [kind(min(5, y.value_counts().max()), shuffle=True, random_state=s) for s in SEEDS]
        return [fold for split in splits for fold in split.split(y, y, groups)]


def as_table(rows, mean=True):
    frame = pd.DataFrame(rows).T.rename_axis("Set")
    if mean:
        frame.loc["Mean"] = frame.mean()
    return frame.map("{:.1%}".format)


def design_sets():
    for name in labelled.names():
        table, y = labelled.load(name)
        stations = y.index.str.rpartition("_").get_level_values(0) if "china" in name else None
        yield name, errors(table, y, five_folds(y, stations))


def beside_dad():
    castles, periods = labelled.load("castles")
    periods = periods.map(PERIODS).fillna("middle")
    yield "castles in three periods", errors(castles, periods, LeaveOneOut().split(periods))
    leaves, y = labelled.load("leaves")
    yield "leaves", errors(leaves, y, LeaveOneOut().split(y))
    leaves = leaves.select([name for name in leaves.variables if name != "nleaflets"])
    yield "leaves without `nleaflets`", errors(leaves, y, LeaveOneOut().split(y))


def check_sets():
    """Tasks that had no part in the design."""

    def from_rows(rows, objects, classes, most=600):
        rows = rows.dropna()
        table = QuantileTable.from_samples(rows.assign(object=objects.astype(str)), "object")[:most]
        y = classes[rows.index].groupby(objects.astype(str)).first()[list(table.objects)]
        return errors(table, y, five_folds(y))

    weather, flights = load_weather(), load_flights()
    week = weather["origin"] + (weather["date"].dt.dayofyear // 7).astype(str)
    hours = weather[["temp", "humid", "wind_speed", "wind_dir", "pressure", "visib"]]
    yield "airport, from a week's weather", from_rows(hours, week, weather["origin"])
    delays = flights[["dep_delay", "arr_delay", "air_time", "hour"]]
    yield (
        "weekday, from a day's flights",
        from_rows(delays, flights["date"], flights["date"].dt.day_name()),
    )
    large = (
        flights["carrier"].isin(["UA", "B6", "EV", "DL", "AA", "MQ"]) & flights["tailnum"].notna()
    )
    yield (
        "carrier, from a plane's flights",
        from_rows(delays[large], flights["tailnum"], flights["carrier"]),
    )

    faces = read_table(labelled.FOLDER / "face_intervals.csv")
    y = pd.Series(faces.objects).str[:3]
    yield "person, from a face's intervals", errors(faces, y, five_folds(y))

    digits = datasets.load_digits()
    image, down, across = np.nonzero(digits.images[:600])
    ink = {"down": down, "across": across, "sum": down + across, "difference": down - across}
    ink |= {"image": image, "ink": digits.images[image, down, across]}
    table = QuantileTable.from_samples(pd.DataFrame(ink), "image", weights="ink")
    y = pd.Series(digits.target[:600])
    yield "digit, from where its ink lies", errors(table, y, five_folds(y))


def blended_materials(folder, count=58):
    """A stand-in for all of CUReT. Each class is its own blend, tint, scale and contrast of the
    three real materials, seen from the 92 real angles."""
    random, files = np.random.default_rng(0), image_files(load_textures()[0].objects)
    real = np.float32([Image.open(file).convert("RGB") for file in files]).reshape(
        3, 92, 200, 200, 3
    )
    for material in range(count):
        blend, tint = random.dirichlet([0.5] * 3), random.lognormal(0, 0.05, 3)
        side, contrast = random.integers(110, 200), random.lognormal(0, 0.15)
        for view in range(92):
            top, left = random.integers(0, 201 - side, 2)
            pixels = np.tensordot(blend, real[:, view, top : top + side, left : left + side], 1)
            pixels = pixels.mean() * (pixels / pixels.mean()) ** contrast * tint
            image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).resize((110, 110))
            image.save(Path(folder, f"{material:02}_{view:02}.bmp"))
    return DensitySet.from_images(folder), np.arange(count).repeat(92)


def image_sets():
    sets = {
        "3 CUReT materials": (*load_textures(), 5),
        "the same in grey": (*load_textures("grey"), 5),
        "93 flowers": (*load_flowers(large=True), 5),
    }
    with tempfile.TemporaryDirectory() as folder:
        sets["58 blends of those materials"] = *blended_materials(folder), 1
    for name, (densities, y, repeats) in sets.items():
        halves = StratifiedShuffleSplit(repeats, test_size=0.5, random_state=SEEDS[0]).split(y, y)
        yield name, errors(densities, y, halves, nearest_neighbour)


def tables():
    yield "Classifier, the design sets", as_table(dict(design_sets()))
    yield "Classifier, the check sets", as_table(dict(check_sets()))
    yield "Classifier, one object left out", as_table(dict(beside_dad()), mean=False)
    yield "Classifier, half of the images for training", as_table(dict(image_sets()), mean=False)
