"""Real regression tasks, from a folder of other people's files. The response comes first.

The lists were fixed before any model was tried. Only `TUNING` steered the design.
"""

import pandas as pd

from qmlib import QuantileTable
from qmlib.datasets.quantile_paper import load_hardwood, load_oil

SUMMER = ["mean.temp", "mean.rel.hum", "mean.cloud.amount", "sunshine.dur", "mean.wind.speed"]
# A task is a file, a response, and the other variables; None takes them all.
TUNING = [
    ("blood_bins.csv", "Cholesterol", None),
    ("blood_bins.csv", "Hemoglobin", ["Hematocrit"]),
    ("ozone_bins.csv", "Ozone.Conc.ppb", None),
    ("face_intervals.csv", "AD", None),
    ("nyc_weather_rows.csv.gz", "humid", None),
    ("china_seasons_bins.csv.gz", "tot.precip_Summer", [f"{name}_Summer" for name in SUMMER]),
    ("china_seasons_bins.csv.gz", "mean.rel.hum_Spring", None),
    ("labelled/seasons.csv.gz", "dewp", None),
    ("labelled/carriers.csv.gz", "arr_delay", None),
    ("labelled/schools.csv.gz", "MathAch", None),
    ("labelled/car_intervals.csv.gz", "Price", None),
    ("labelled/olives.csv.gz", "palmitic", None),
    ("labelled/vowels.csv.gz", "x1", None),
    ("hardwood", "GDC5", None),
    ("hardwood", "ANNP", None),
    ("oil", "Iodine value", None),
]
CHECK = [
    ("age_pyramids_bins.csv.gz", "Male.Population", ["Female.Population"]),
    ("rsda_abalone.csv", "WHOLE_WEIGHT", None),
    ("ozone_bins.csv", "Temperature.C", None),
    ("china_seasons_bins.csv.gz", "sunshine.dur_Winter", None),
    ("labelled/china_intervals.csv.gz", "T3", None),
    ("labelled/castles.csv.gz", "height", None),
    ("labelled/leaves.csv.gz", "lrachis", None),
    ("labelled/loan_intervals.csv.gz", "int-rate", None),
    ("labelled/motions.csv.gz", "x1", None),
    ("labelled/penguins.csv.gz", "body_mass_g", None),
    ("labelled/musk.csv.gz", "x2", None),
    ("labelled/seasons.csv.gz", "visib", None),
]


def load(folder, file, response, others):
    table = read(folder, file)
    others = others or [name for name in table.variables if name != response]
    return table.select([response, *others])


def read(folder, file):
    if file in ("hardwood", "oil"):
        return load_hardwood() if file == "hardwood" else load_oil()
    if file.startswith("rsda"):
        frame = pd.read_csv(folder / file, sep=";")
        return QuantileTable.from_intervals(frame.iloc[:, 1::3], frame.iloc[:, 2::3])
    frame = pd.read_csv(folder / file)
    if "variable" in frame:
        return QuantileTable.from_histograms(frame if "bins" in file else frame.assign(count=1))
    if "intervals" in file:
        lower, upper = frame.filter(regex="_min$"), frame.filter(regex="_max$")
        names = lower.columns.str.removesuffix("_min")
        return QuantileTable.from_intervals(lower, upper, frame["object"], names)
    if "origin" in frame:
        return QuantileTable.from_samples(frame, by=["origin", "month"])
    return QuantileTable.from_samples(frame.drop(columns="class"), by="object")
