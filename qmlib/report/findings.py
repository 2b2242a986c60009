"""What a report found, in sentences. They are plain text, and hold the user's names as they are."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from qmlib.core.names import listing
from qmlib.densities.density_set import DensitySet
from qmlib.densities.width import pairwise_width
from qmlib.quantiles.table import QuantileTable
from qmlib.quantiles.wasserstein import (
    barycentres,
    wasserstein_correlation,
    wasserstein_split,
    wasserstein_std,
)
from qmlib.report.captions import from_to
from qmlib.report.report import counted, number, numbers
from qmlib.report.summaries import (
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
    each = _series([f"{size:,}" for size in sizes])
    if len(sizes) > 10 or np.ptp(sizes) == 0:
        each = f"{from_to(sizes)} each"
    yield f"The {everyone} {verb} into {len(sizes):,} clusters, of {each}."
    stability = np.round(clusters.stability_, 2)
    if weak := [str(label + 1) for label in np.flatnonzero(stability < FIRM)]:
        some = f"cluster{'s' * (len(weak) > 1)} {_series(weak)}"
        which = "the clusters" if len(weak) == len(sizes) else some
        chance = f", and below {CHANCE} a cluster may be chance" * int(min(stability) < CHANCE)
        tiny = f" Clusters of under five {noun}s can score low even when real."
        yield (
            f"Treat {which} as tentative: stability under resampling is as low as "
            f"{min(stability):.2f}. A firm cluster has {FIRM} or more{chance}."
        ) + tiny * int(sizes[stability < FIRM].min() < 5)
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
    scale, centres = wasserstein_std(table), barycentres(table, members["cluster"])
    # Of two clusters, the second is only the mirror of the first.
    for cluster, names in islice(groups.items(), 1 if len(groups) == 2 else MOST_DESCRIBED):
        other, pair = "the rest", barycentres(table, members["cluster"] != cluster)
        rivals = {
            name: _apart(centres[[str(cluster), name]], scale)
            for name in centres.objects
            if name != str(cluster)
        }
        nearest = min(rivals, key=rivals.__getitem__)
        # A cluster in the middle equals the mean of the rest, and only noise would be left to say.
        if _apart(pair, scale) < rivals[nearest] / 2:
            other, pair = f"cluster {nearest}", centres[[str(cluster), nearest]]
        traits = _series(list(_traits(pair, scale)))
        yield f"Beside {other}, cluster {cluster} (such as {names[0]}) has {traits}."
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


def _scaled_split(pair: QuantileTable, scale: pd.Series) -> pd.DataFrame:
    return wasserstein_split(pair, 0, 1).div(scale.where(scale > 0, np.inf) ** 2, axis=0)


def _apart(pair: QuantileTable, scale: pd.Series) -> float:
    return float(_scaled_split(pair, scale).to_numpy().sum())


def _traits(pair: QuantileTable, scale: pd.Series) -> Iterator[str]:
    """The one or two variables on which the first of two barycentres differs most, and how."""
    parts = _scaled_split(pair, scale)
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
