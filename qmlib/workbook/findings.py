"""What a report found, in sentences. They are plain text, and hold the user's names as they are."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from qmlib.clustering.validity import misplaced
from qmlib.densities.density_set import DensitySet
from qmlib.densities.width import pairwise_width
from qmlib.labels import listing
from qmlib.quantiles.record import Record
from qmlib.quantiles.table import QuantileTable
from qmlib.quantiles.wasserstein import (
    barycentres,
    wasserstein_correlation,
    wasserstein_split,
    wasserstein_std,
)
from qmlib.workbook.report import counted, number, numbers
from qmlib.workbook.summaries import (
    DOUBT,
    by_folder,
    doubtful,
    member_table,
    separation,
    typical_first,
)

FIRM, CHANCE = 0.85, 0.6  # stabilities
WEAK = 0.3  # a correlation
MOST_DESCRIBED = 6
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs"}


def on_clusters(members: pd.DataFrame, clusters: Any, noun: str = "object") -> Iterator[str]:
    """How many clusters there are, how firm they are, and who lies between them."""
    everyone, sizes = counted(len(members), noun), np.bincount(clusters.labels_)
    if len(sizes) == 1:
        names = typical_first(members)[1]
        if clusters.n_clusters:
            yield f"As asked, the {everyone} were kept in one cluster."
        else:
            few = f" With so few {noun}s, a gap must be wide to count." * (len(members) < 20)
            yield f"No clear gap divides the {everyone}, so they form one cluster.{few}"
        if members["distance"].max() == 0:
            yield f"The {noun}s are all alike."
        elif len(names) > 2:
            yield f"The most typical {noun} is {names[0]}, and the least typical is {names[-1]}."
        return
    verb = "were split, as asked," if clusters.n_clusters else "fall"
    each = f"{sizes[0]:,} each" if np.ptp(sizes) == 0 else _series([f"{n:,}" for n in sizes])
    yield f"The {everyone} {verb} into {len(sizes):,} clusters, of {each}."
    stability = np.round(clusters.stability_, 2)
    if weak := [str(label + 1) for label in np.flatnonzero(stability < FIRM)]:
        which = "the clusters" if len(weak) == len(sizes) else f"{_plural(weak)} {_series(weak)}"
        chance = f", and below {CHANCE} a cluster may be chance" * int(min(stability) < CHANCE)
        yield (
            f"Treat {which} as tentative: stability under resampling is as low as "
            f"{min(stability):.2f}. A firm cluster has {FIRM} or more{chance}."
        )
    else:
        yield f"Every cluster is firm under resampling (least stability {min(stability):.2f})."
    if unsure := list(doubtful(members, clusters).index):
        yield (
            f"{counted(len(unsure), noun)} {'lies' if len(unsure) == 1 else 'lie'} between "
            f"clusters, with a membership below {DOUBT}: {listing(unsure, 3)}."
        )


def on_forced_split(objects: QuantileTable | DensitySet, clusters: Any) -> Iterator[str]:
    """If no gap was found, what comes of asking for two clusters all the same."""
    if clusters.n_clusters or clusters.n_clusters_ > 1:
        return
    try:
        halves = member_table(objects, clone(clusters).set_params(n_clusters=2).fit(objects))
    except ValueError:  # the objects are all alike
        return
    smaller, larger = sorted(typical_first(halves).values(), key=len)
    text = (
        f"Made to split in two (--clusters 2), they form groups of {len(larger):,} and "
        f"{len(smaller):,}. The second holds {listing(smaller, 3)}."
    )
    if isinstance(objects, QuantileTable):
        pair = barycentres(objects, halves.index.isin(larger))
        text += f" It has {_series(list(_traits(pair, wasserstein_std(objects))))}."
    yield text


def on_differences(table: QuantileTable, members: pd.DataFrame) -> Iterator[str]:
    """What most sets each cluster apart, and which variables tell the clusters apart."""
    groups, shares = typical_first(members), separation(table, members)
    if len(groups) == 1:
        return
    scale = wasserstein_std(table)
    # Of two clusters, the second is only the mirror of the first.
    for cluster, names in islice(groups.items(), 1 if len(groups) == 2 else MOST_DESCRIBED):
        pair = barycentres(table, members["cluster"] != cluster)
        traits = _series(list(_traits(pair, scale)))
        yield f"Beside the rest, cluster {cluster} (such as {names[0]}) has {traits}."
    if len(shares) > 1:
        yield (
            f"The clusters account for {shares.iloc[0]:.0%} of the variation in {shares.index[0]}, "
            f"the most of any variable, and {shares.iloc[-1]:.0%} in {shares.index[-1]}, the least."
        )


def on_correlation(table: QuantileTable) -> Iterator[str]:
    """The pair of variables that go together most closely from object to object."""
    strength = np.triu(np.nan_to_num(wasserstein_correlation(table).to_numpy()), 1)
    if strength.any() and len(table) > 4:
        i, j = np.unravel_index(np.abs(strength).round(9).argmax(), strength.shape)
        pair = f"{table.variables[i]} and {table.variables[j]}"
        value = number(round(strength[i, j], 2))
        if abs(strength[i, j]) < WEAK:
            yield f"No variables go closely together; {pair} come nearest (correlation {value})."
        else:
            yield f"The strongest link is between {pair} (Wasserstein correlation {value})."


def on_regression(model: Any) -> Iterator[str]:
    """What predicts the response, and how well on objects that the model has not seen."""
    if model is None:
        return
    error, baseline = number(model.held_out_error_), number(model.baseline_error_)
    errors = (
        f"On objects left out, its predicted quantiles are off by {error} on average, against "
        f"{baseline} when the other variables are ignored."
    )
    if not model.variables_:
        yield f"No other variable helps to predict {model.response}."
    elif model.held_out_error_ >= model.baseline_error_:
        yield f"The model of {model.response} is no better than a guess. {errors}"
    else:
        trends = (
            f"{verb} with {_series(names)}"
            for verb, sign in (("rises", 1), ("falls", -1))
            if (names := [name for name in model.variables_ if model.directions_[name] == sign])
        )
        yield f"The response, {model.response}, {', and '.join(trends)}. {errors}"


def on_image_clusters(densities: DensitySet, members: pd.DataFrame) -> Iterator[str]:
    """Which part of the densities tells the clusters apart, and how they meet the subfolders."""
    labels = members["cluster"].to_numpy()
    if labels.max() == 1:
        return
    centres = densities.mixtures(labels == np.unique(labels)[:, None])
    widths = pd.Series({part: pairwise_width(centres.part(part)).mean() for part in centres.parts})
    yield f"The clusters differ most in {widths.idxmax()}, and least in {widths.idxmin()}."
    if not (counts := by_folder(members)).empty:
        agreeing = counts.max().sum()
        yield (
            f"{agreeing:,} of the {len(members):,} images are from "
            "the commonest subfolder of their cluster. The subfolders played no part in clustering."
        )


def on_reading(table: QuantileTable, record: Record) -> Iterator[str]:
    """What was read and how, with all that was left out."""
    sheet = f", from the sheet {record.sheet}" if record.sheet else ""
    yield (
        f"The layout is {record.layout}{sheet}: {counted(len(table), 'object')} and "
        f"{counted(len(table.variables), 'variable')} ({listing(table.variables)})."
    )
    if record.separator:
        marks = _SEPARATORS.get(record.separator, repr(record.separator))
        decimal = ", and the decimal mark is a comma" if record.decimal == "," else ""
        yield f"Fields are separated by {marks}{decimal}."
    if (rows := record.rows_per_object) is not None:
        each = f"{rows.min():,}" + (f" to {rows.max():,}" if rows.max() > rows.min() else "")
        yield f"There are {rows.sum():,} rows, {each} for each object."
    if len(table.levels) > 2 or np.ptp(table.levels) < 1:
        trimmed = " Means and spreads leave out the tails beyond them." * int(
            np.ptp(table.levels) < 1
        )
        yield f"Each distribution is held as {len(table.levels)} quantiles, {span(table)}.{trimmed}"
    if record.skipped:
        yield f"These lines were not taken as data: {listing([f'“{s}”' for s in record.skipped])}."
    for reason in dict.fromkeys(record.left_out.values()):
        names = [name for name, why in record.left_out.items() if why == reason]
        if not all(any(repr(name) in note for note in record.notes) for name in names):
            yield f"Left out, because {reason}: {listing(names, 30)}."
    if missing := [f"{count:,} in {name}" for name, count in record.missing.items() if count]:
        yield f"Missing values were skipped: {listing(missing, 30)}."
    yield from record.notes


def on_files(images: Sequence[Path], other_files: Sequence[str]) -> Iterator[str]:
    """Which files were read as images, and which were passed over."""
    kinds = sorted({file.suffix.lower() for file in images})
    folders = len({file.parent for file in images})
    yield f"Read {len(images):,} images ({', '.join(kinds)}) from {counted(folders, 'folder')}."
    if other_files:
        yield f"Passed over, as not images: {listing(other_files, 5)}."


def on_bars(table: QuantileTable, most_variables: int, most_objects: int) -> str:
    key = (
        f"A thin line runs {span(table)}. The bar is the middle half, and any gap in it the median."
    )
    parts = [key if len(table.levels) > 2 else "A bar is an interval, and a dot a very short one."]
    if len(table) > most_objects:
        parts.append(
            f"About {most_objects} of the {len(table):,} objects are drawn, at even steps."
        )
    if len(table.variables) > most_variables:
        parts.append(f"Only {most_variables} variables are drawn; summary.csv has them all.")
    return " ".join(parts)


def on_components(pca: Any, objects: int | None = None) -> str:
    """How much the plane shows. For dual PCA, `objects` is how many there are in all."""
    first, second = pca.contributions_[:2]
    text = f"The plane shows {first + second:.0f}% of the variation in ranks."
    if objects is None:
        size, contrast = (pca.loadings_[name].round(9) for name in ("PC1", "PC2"))
        if size.min() > size.max() / 2:
            text += " The first component is overall size: every variable rises along it."
        else:
            text += f" The first component follows {size.abs().idxmax()} most closely."
        if contrast.min() < 0 < contrast.max() and second >= 1:
            text += f" The second sets {contrast.idxmax()} against {contrast.idxmin()}."
    elif objects > len(pca.loadings_):
        text += f" It rests on {len(pca.loadings_):,} of the {objects:,} objects."
    return text


def on_ranges(ranges: QuantileTable, most_variables: int) -> str:
    trimmed = f"Ranges run {span(ranges)}, so that no outlier decides them. "
    some = f"These are {most_variables} of the variables; concepts.csv has them all."
    return trimmed * int(np.ptp(ranges.levels) < 1) + some * (
        len(ranges.variables) > most_variables
    )


def on_tree(tree: Any, clusters: Any) -> str:
    if clusters.n_clusters_ == 1:
        return ""
    agreeing = int((~misplaced(clusters.labels_, tree.labels_)).sum())
    return (
        f"Cut into {clusters.n_clusters_:,} groups, the tree agrees with the clusters on "
        f"{agreeing:,} of the {len(tree.labels_):,} objects."
    )


def on_features(features: pd.DataFrame, clusters: Any) -> str:
    text = f"The groups of the tree are narrowest on {features['mean compactness'].idxmin()}."
    if unused := [name for name in features.index if name not in clusters.variables_]:
        text += f" The clustering set aside, as adding only noise: {listing(unused)}."
    return text


def span(table: QuantileTable) -> str:
    return "from the {:.4g}% to the {:.4g}% quantile".format(*100 * table.levels[[0, -1]])


def _traits(pair: QuantileTable, scale: pd.Series) -> Iterator[str]:
    """The one or two variables on which the first of two barycentres differs most, and how."""
    parts = wasserstein_split(pair, 0, 1).div(scale.where(scale > 0, np.inf) ** 2, axis=0)
    largest = parts.sum(axis=1).round(9).nlargest(2)
    moments = pair.describe()
    for name in largest.index[largest >= largest.iloc[0] / 2]:
        mean, spread = (moments[m].xs(name, level="variable").to_numpy() for m in ("mean", "std"))
        match parts.loc[name].idxmax():
            case "location":
                yield f"{'higher' if mean[0] > mean[1] else 'lower'} {name} (mean {_against(mean)})"
            case "size":
                wider = "wider" if spread[0] > spread[1] else "narrower"
                yield f"a {wider} spread of {name} (standard deviation {_against(spread)})"
            case _:
                yield f"a differently shaped distribution of {name}"


def _against(pair: np.ndarray) -> str:
    return "{} against {}".format(*numbers(pair))


def _series(words: Sequence[str]) -> str:
    few = 1 < len(words) <= 10
    return f"{', '.join(words[:-1])} and {words[-1]}" if few else listing(words)


def _plural(clusters: Sequence[str]) -> str:
    return "cluster" if len(clusters) == 1 else "clusters"
