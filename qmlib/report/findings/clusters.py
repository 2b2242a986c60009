"""The groups that the data themselves suggest: clusters, segments, or none."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from qmlib.report.findings.objects import differ
from qmlib.report.wording import Finding, MinorFinding, counted, from_to, number, percent, series

FIRM = 0.85  # a stability


def on_clusters(
    clusters: Any, found: pd.Series | None, share: float, sampling: Any = None, noun: str = "object"
) -> Iterator[str]:
    """What kind of groups there are, how firm they are, and who lies between them.

    `found` names each object's cluster or segment, and `share` is the variance between those.
    """
    everyone = counted(len(clusters.labels_), noun)
    if clusters.n_clusters == 1:
        yield f"As asked, the {everyone} were kept in one cluster."
    elif clusters.n_clusters_ == 1:
        few = f" With so few {noun}s, a gap must be wide to count." * (len(clusters.labels_) < 20)
        text = f"No clusters were found: no clear gap divides the {everyone}.{few}"
        text += " To describe them, the report cuts them into segments." * (found is not None)
        yield MinorFinding(text) if differ(sampling) else text
    if found is None:
        return
    sizes = found.str.split().str[-1].astype(int).value_counts().sort_index()
    each = series([f"{size:,}" for size in sizes]) + f" {noun}s"
    if len(sizes) > 6 or sizes.nunique() == 1:
        each = f"{from_to(sizes)} {noun}{'s' * int(sizes.max() > 1)} each"
    groups = f"{counted(len(sizes), str(found.name))}, of {each}"
    explained = f"They account for {percent(share)} of the variance between the {noun}s."
    if clusters.n_clusters_ == 1:
        yield f"There are {groups}. {explained}"
        yield f"Each {noun}'s segment is in segments.csv. In clusters.csv, all are in cluster 1."
    elif not differ(sampling):
        yield f"The {everyone} were split into {groups}, which may be only sampling noise."
    elif clusters.kind_ == "segments":
        cut = "As asked, they were cut" if clusters.n_clusters else "They can be cut"
        yield MinorFinding(f"No clear gap divides the {everyone}. {cut} into {groups}. {explained}")
    else:
        verb = "were split, as asked," if clusters.n_clusters else "fall"
        doubt = " Not all are firm." * int(np.round(clusters.stability_, 2).min() < FIRM)
        yield Finding(f"The {everyone} {verb} into {groups}, with gaps between. {explained}{doubt}")
        yield from _on_firmness(clusters, found)
    if far := list(found.index[clusters.outliers_]):
        yield (
            "Far from the others by the clustering's rule of thumb, and counted with the nearest "
            f"{found.name}: {series(far, 5)}. The test for odd ones is more cautious, and may not "
            "confirm this."
        )


def on_agreement(found: pd.Series, labels: pd.Series | None) -> Iterator[str]:
    """How closely the groups that were found match those that were known."""
    if labels is None:
        return
    known = labels.notna()
    agreement = number(round(adjusted_rand_score(labels[known], found[known]), 2))
    yield (
        f"The labels played no part in forming the {found.name}s. The two agree with an adjusted "
        f"Rand index of {agreement}, where 1 is a perfect match and 0 is chance."
    )


def _on_firmness(clusters: Any, found: pd.Series) -> Iterator[str]:
    stability = np.round(clusters.stability_, 2)
    if weak := [str(label + 1) for label in np.flatnonzero(stability < FIRM)]:
        yield (
            f"Treat cluster{'s' * (len(weak) > 1)} {series(weak)} as tentative: stability is as "
            f"low as {stability.min():.2f}, and a firm cluster has {FIRM} or more."
        )
    else:
        yield f"Every cluster is firm under resampling (least stability {stability.min():.2f})."
    second, own = np.sort(clusters.membership_)[:, -2:].T
    if unsure := list(found.index[(own < 2 * second) & ~clusters.outliers_]):
        yield (
            "Least firmly placed, with over half as much membership of a second cluster as of "
            f"their own: {series(unsure, 5)}."
        )
