"""Find histograms that have a column for each bin."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np

from qmlib.reading.answers import likely_scores
from qmlib.reading.bin_rows import holds_ranges, suggest_edges
from qmlib.reading.columns import Columns, Roles
from qmlib.reading.headings import with_role
from qmlib.reading.labels import Label, are_periods, doubt_about, label_ends, split_label
from qmlib.reading.record import quoted
from qmlib.reading.totals import distinct_frequencies

Labels = dict[str, Label]  # by column


def find_bin_columns(columns: Columns) -> Roles | None:
    """A column per bin, and a row per object or per object and variable."""
    _check_names_from_r(columns)
    labels = _labels(columns)
    groups = [group for group in _worded_alike(labels) if _are_bins(columns, group)]
    if not groups:
        return None
    bins = [name for group in groups for name in group]
    _check_neighbours(columns, bins, labels)
    kept = set(distinct_frequencies(bins, columns.record))
    groups = [{name: group[name] for name in group if name in kept} for group in groups]
    groups = list(filter(None, groups))
    quantiles = [name for name in columns.quantile_columns if name not in bins]
    if quantiles and not columns.has_bins:
        raise columns.options.question(
            f"There are quantiles ({quoted(quantiles)}) and also bins ({quoted(bins)}).",
            {
                "For the quantiles": {"variables": quantiles},
                "For the bins": {"layout": "histograms"},
            },
        )
    variables = {_variable_name(group, len(groups) > 1): list(group) for group in groups}
    names = columns.naming(columns.name_columns(bins), columns.tell_rows_apart)
    if len(groups) > 1 and not columns.by:
        return Roles("a column per bin", names, columns.variable, bin_columns=variables)
    return Roles("a column per bin", *columns.objects_and_variable(names), bin_columns=variables)


def _labels(columns: Columns) -> Labels:
    """The headings of numbers that read as labels, except quantiles such as D50 and 25%."""
    labels, quantiles = {}, set(columns.quantile_columns)
    for name, heading in columns.headings.items():
        label = split_label(heading)
        if not label or label.before == "column" or columns.kinds[name] in ("text", "intervals"):
            continue
        is_worded = (label.before or label.after) and not with_role("bin", [label.before])
        is_quantile = name in quantiles and label.upper is None and is_worded
        if columns.chosen(name, label.before) and not is_quantile:
            labels[name] = label
    return labels


def _worded_alike(labels: Labels) -> list[Labels]:
    """Group the labels by their words, as "men 0-4" and "women 0-4" belong to two variables."""
    groups: dict[frozenset[str], Labels] = {}
    for name, label in labels.items():
        groups.setdefault(label.words, {})[name] = label
    shared = [words for words, group in groups.items() if len(group) > 1]
    ranges = {name: label for name, label in labels.items() if label.upper is not None}
    if not shared and len(ranges) > 2 and len({label.unit for label in ranges.values()}) == 1:
        return [ranges]  # classes with names of their own, such as "Silt (2-63 µm)"
    bins = {label[:3] for label in ranges.values()}
    units = {label.unit for label in ranges.values() if label.unit and not label.before}
    if len(units) > 1 and 3 * len(bins) > 2 * len(ranges):
        return [ranges]  # in "0-4 men" and "0-4 women" the bins recur, so those are no units
    if len(shared) == 1:  # "Under 5" belongs with "pupils 5-9"
        shorter = [
            n for n, x in labels.items() if x.words < shared[0] and (x.upper or x.lower == "0")
        ]
        groups[shared[0]] |= {name: labels[name] for name in shorter}
    return [groups[words] for words in shared]


def _variable_name(group: Labels, is_one_of_several: bool) -> str:
    wordings = Counter(label._replace(lower="", upper="") for label in group.values())
    ((label, count),) = wordings.most_common(1)
    name = (
        f"{label.before} {label.after}"
        if is_one_of_several and label.unit not in ("", "year")
        else label.before
    )
    return name.strip() if name and (count > 1 or is_one_of_several) else "value"


def _are_bins(columns: Columns, group: Labels) -> bool:
    """Ranges are bins if most of them end about where another starts."""
    labels = list(group.values())
    if are_periods(labels) and not columns.has_bins:
        return False
    are_all_open = len(labels) > 2 and all(label.is_open for label in labels)  # <10, <20, <30
    if are_all_open or 2 * sum(label.upper is not None for label in labels) <= len(labels):
        return _are_edges(columns, group)
    ends = label_ends(labels, columns.record).sort_values("lower")
    lower, upper = ends["lower"].to_numpy(), ends["upper"].fillna(ends["lower"]).to_numpy()
    following = np.maximum(np.searchsorted(lower, upper), np.arange(len(lower)) + 1)
    has_next = following < len(lower)
    widths = (upper - lower)[np.isfinite(upper - lower)]
    meet = lower[following[has_next]] - upper[has_next] <= max([1, *widths])
    return bool((lower <= upper).all() and 2 * meet.sum() >= len(lower) - 1)


def _are_edges(columns: Columns, group: Labels) -> bool:
    """Whether headings that are single numbers may be bins, rather than levels or x1, x2, x3."""
    names, labels = columns.name_columns(group), list(group.values())
    first = [name for name in columns.cells.columns[:1] if name not in group]
    if columns.find("bin", [name for name in first if columns.kinds[name] != "text"]):
        return False  # the rows are the bins
    if columns.has_bins:
        return bool(names or not first) and not any(holds_ranges(columns, name) for name in names)
    is_raw = columns.by and not columns.tell_rows_apart(columns.by)
    if not names or is_raw or len(group) < 3 or _are_levels(columns, group):
        return False
    if likely_scores(columns.headings):  # as in 1 (Poor), 2, 3, 4 (Good)
        return False
    return not labels[0].before or suggest_edges(labels[0].before, labels)


def _are_levels(columns: Columns, group: Labels) -> bool:
    """Bare numbers are levels beside a median or a column of variables, or as 0.1, 0.5, 0.9."""
    found = columns.quantiles.get("", {})
    levels = [level for level, name in found.items() if name in group]
    is_symmetric = np.allclose(levels, 1 - np.flip(levels)) and "." in "".join(group)
    is_shown = columns.variable or len(found) > len(group) or is_symmetric
    return len(levels) == len(group) and bool(is_shown)


def _check_neighbours(columns: Columns, bins: list[str], labels: Labels) -> None:
    """Ask about a column beside the bins that may be one of them."""
    places = np.flatnonzero(columns.cells.columns.isin(bins))
    lowest = label_ends([labels[name] for name in bins], columns.record)["lower"].min()
    others = set(filter(columns.chosen, columns.free("numbers", "mixed", besides=bins)))
    for j in range(max(places[0] - 1, 0), min(places[-1] + 2, columns.cells.shape[1])):
        name = columns.cells.columns[j]
        is_range = name in labels and labels[name].upper is not None
        is_between = places[0] < j < places[-1] and name[0].isdigit()
        if name in others and (doubt := doubt_about(name, lowest, is_range or is_between)):
            answers = {"If it is no bin": {"roles": {name: "attribute"}}}
            if "zero" in doubt:
                answers["If it is zero"] = {"roles": {name: "0"}}
            raise columns.options.question(f"The column {name!r} {doubt}", answers)


def _check_names_from_r(columns: Columns) -> None:
    """R writes the headings <1, 1-4 and 5+ as X.1, X1.4 and X5., which may as well be decimals."""
    names = [name for name in columns.free("numbers") if re.fullmatch(r"X\d*\.\d*", name)]
    ends = [name[1:].split(".") for name in names]
    meet = [a[1] and b[0] and int(b[0]) - int(a[1]) in (0, 1) for a, b in pairwise(ends)]
    if meet and all(meet):
        bins = [f"{a}-{b}" if a and b else f"{a}+" if a else f"<{b}" for a, b in ends]
        raise columns.options.question(
            f"The headings {quoted(names)} seem to be bins, as R rewrites them.",
            {
                "If they are": {"roles": dict(zip(names, bins, strict=True))},
                "If each column is a variable": {"layout": "points"},
            },
        )
