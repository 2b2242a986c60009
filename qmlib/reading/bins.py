"""From bins as they are published to histograms: class limits, single edges and open ends.

The functions pass on a frame with a row per bin, and the columns object, variable, lower, upper
and frequency. A bin named by a single number has no upper end at first.
"""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from qmlib.core.names import cell_name
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.labels import doubt_about, label_ends, split_label
from qmlib.reading.names import read_names
from qmlib.reading.numerals import read_numbers
from qmlib.reading.options import Options, as_typed
from qmlib.reading.record import Record, quoted

_INFINITY = r"(?i) *[+-]?inf\w* *"
_EXACT_ENDS = re.compile(r"^[\[(].*[\])]$|\d:\d|\d ?[ap]m\b")  # in brackets, or on the clock
_ROUNDING = 0.015  # of shares that are published with few digits
_EDGE_READINGS: dict[str, dict[str, Any]] = {
    "If the shares are cumulative, as per cent passing is": {"frequency": "cumulative"},
    "If each is its bin's lower edge, as for mass retained on a sieve": {"edges": "lower"},
    "If each is its bin's upper edge": {"edges": "upper"},
    "If each is its bin's middle": {"edges": "middle"},
    "If each is a value, as in a table of frequencies": {"edges": "exact"},
}


def row_ends(cells: pd.DataFrame, options: Options, record: Record) -> pd.DataFrame:
    """The ends of each row's bin, from one column or two. A row that is no bin has neither."""
    if cells.shape[1] == 2:
        infinite = cells.astype("str").apply(lambda end: end.str.fullmatch(_INFINITY))
        ends = read_numbers(cells.mask(infinite), options, record)
        ends = ends.set_axis(["lower", "upper"], axis=1)
        return ends.fillna({"lower": -np.inf, "upper": np.inf})
    column = cells.iloc[:, 0]
    if column.dtype.kind in "iuf":
        return pd.DataFrame({"lower": column.astype(float), "upper": np.nan})
    names = read_names(column)
    labels = list(names.cat.categories)
    found = {name: label for name in labels if (label := split_label(name))}
    ends = label_ends(list(found.values()), record).set_axis(list(found))
    for name in [name for name in labels if name not in found]:
        if doubt := doubt_about(name, ends["lower"].min(), any(map(str.isdigit, name))):
            place = f"Row {(names == name).idxmax()}, column {column.name!r}"
            raise ValueError(f"{place}: {name!r} {doubt} If it is no bin, delete its rows.")
    ends = ends.assign(label=list(found)).astype({"unit": "category", "label": "category"})
    return ends.reindex([*labels, None]).iloc[names.cat.codes].set_axis(cells.index)


def histogram_table(
    bins: pd.DataFrame, frequency: str | None, options: Options, record: Record
) -> QuantileTable:
    """Build the table from bins whose `frequency` is of the kind that a heading gave, if any."""
    frequency = options.frequency or frequency
    bins = bins.assign(histogram=bins.groupby(["variable", "object"], sort=False).ngroup())
    objects = pd.Index(bins["object"].unique().tolist(), object)
    parts = [
        _variable_bins(part, frequency, options, record)
        for _, part in bins.groupby("variable", sort=False)
    ]
    bins = _within_bounds(pd.concat(parts, ignore_index=True), options)
    if frequency == "density":
        bins["frequency"] *= bins["upper"] - bins["lower"]
    totals = bins.groupby("histogram")["frequency"].transform("sum")
    empty = list(dict.fromkeys(bins.loc[totals == 0, "object"]))
    if len(empty) < len(objects):
        record.leave_out_objects(empty, "all their bins are empty")
        bins, totals = (x[~bins["object"].isin(empty)] for x in (bins, totals))
    # Totals near 100 may be percentages, less some "No answer", so they give no sample size.
    may_be_shares = frequency is None and totals.between(75, 102).all()
    if frequency in ("probability", "percent"):
        bins["probability"] = bins["frequency"] / (100 if totals.median() > 10 else 1)
    elif frequency in ("density", "cumulative", "share") or may_be_shares:
        bins["probability"] = bins["frequency"] / totals.where(totals > 0, 1)
    table = QuantileTable.from_histograms(bins.rename(columns={"frequency": "count"}))
    objects = tuple(objects.drop(empty))
    return table if table.objects == objects else table[objects]


def _variable_bins(
    bins: pd.DataFrame, frequency: str | None, options: Options, record: Record
) -> pd.DataFrame:
    """Give every bin of one variable both its ends, and a frequency of its own."""
    units = [set(unit.split()) for unit in bins.get("unit", pd.Series()).dropna().unique()]
    if units and set().union(*units) not in units:  # "10+ men" may stand beside "5-9 years men"
        examples = list(bins.dropna(subset="unit").drop_duplicates("unit")["label"])
        raise ValueError(
            f"The bins {quoted(examples)} differ in their units. Write all in one unit, as 12-35 "
            "months for 1-2 years. Headings can be rewritten with roles= (--role)."
        )
    bins = _sorted(_with_nested_bins_as_edges(_with_pan_placed(bins, options.edges)))
    is_closed = np.isfinite(bins["lower"]) & np.isfinite(bins["upper"])
    is_cumulative = frequency in ("cumulative", "cumulative count")
    is_settled = options.frequency or options.edges or _are_whole(bins["frequency"].nlargest(1))
    if is_closed.any() or bins["upper"].notna().all():
        bins = _without_subtotals(bins.fillna({"upper": bins["lower"]}), record)
        bins = bins if options.edges == "exact" else _with_limits_met(bins, record)
        _check_frequency(bins, frequency, options)
    elif is_cumulative and is_settled:
        bins = _sorted(bins[bins["upper"].isna()])
        bins = _from_one_edge(bins, options.edges or ("upper" if _rises(bins) else "lower"))
    elif np.isposinf(bins["lower"]).any():  # Excel's "More" follows upper edges
        bins = _from_one_edge(bins, "upper")
    elif options.edges is None:
        raise _edge_question(_sorted(bins), frequency, options, record)
    else:
        bins = _from_one_edge(_sorted(bins), options.edges)
    return _from_cumulative(bins, frequency == "cumulative") if is_cumulative else bins


def _with_nested_bins_as_edges(bins: pd.DataFrame) -> pd.DataFrame:
    """Labels such as <10, <20, <30 each give a single edge."""
    has_several = len(bins) > bins["histogram"].nunique()
    for end, other in (("lower", "upper"), ("upper", "lower")):
        is_open = np.isinf(bins[end])
        if has_several and is_open.mean() > 0.5:
            edges = bins["lower"].mask(is_open, bins[other])
            return bins.assign(lower=edges, upper=bins["upper"].mask(is_open))
    return bins


def _with_pan_placed(bins: pd.DataFrame, edges: str | None) -> pd.DataFrame:
    """The pan lies below the finest sieve or, on a scale such as phi, above it."""
    pan = np.isinf(bins["lower"]) & np.isinf(bins["upper"])
    if edges == "upper":
        return bins.assign(lower=bins["lower"].mask(pan, bins["lower"].max()))
    is_known = edges or bins["upper"].notna().all()
    return bins.assign(upper=bins["upper"].mask(pan & bool(is_known), bins["lower"][~pan].min()))


def _sorted(bins: pd.DataFrame) -> pd.DataFrame:
    order = np.lexsort([bins["upper"].fillna(bins["lower"]), bins["lower"], bins["histogram"]])
    return bins.iloc[order].reset_index(drop=True)


def _shifted(bins: pd.DataFrame, column: str, step: int) -> pd.Series:
    return bins.groupby("histogram")[column].shift(step)


def _are_whole(totals: pd.Series) -> bool:
    """Whether totals are all about 1, or all about 100."""
    return any(np.allclose(totals, whole, rtol=_ROUNDING) for whole in (1, 100))


def _rises(bins: pd.DataFrame) -> bool:
    return bool(bins.groupby("histogram")["frequency"].diff().sum() >= 0)


def _looks_cumulative(bins: pd.DataFrame) -> bool:
    steps = bins.groupby("histogram")["frequency"].diff().dropna()
    return bool((steps >= 0).all() or (steps <= 0).all())


def _edge_question(
    bins: pd.DataFrame, frequency: str | None, options: Options, record: Record
) -> ValueError:
    singles = bins.loc[bins["upper"].isna(), "lower"]
    may_be_cumulative = frequency in (None, "cumulative") and _looks_cumulative(bins)
    answers = {}
    for text, answer in list(_EDGE_READINGS.items())[0 if may_be_cumulative else 1 :]:
        with suppress(ValueError):
            settled = replace(options, **answer)
            read = _variable_bins(bins, settled.frequency or frequency, settled, Record())
            if example := _wanted_bounds(read, options):
                text, answer = f"{text} (and choose the bounds)", answer | {"bounds": example}
        answers[text] = answer
    if record.layout == "long histograms":
        answers["If the rows are raw measurements"] = {"layout": "raw"}
    else:
        answers["If each column is a variable"] = {"layout": "points"}
    if record.layout == "a column per bin" and may_be_cumulative and singles.between(0, 100).all():
        answers["If they are levels of quantiles"] = {"layout": "quantiles"}
    names = bins.loc[singles.index, "label"] if "label" in bins else singles.map("{:g}".format)
    problem = f"{quoted(list(names.unique()))} seem to name bins, but not their two ends."
    return options.question(problem, answers)


def _check_frequency(bins: pd.DataFrame, frequency: str | None, options: Options) -> None:
    """Ask if frequencies that nothing names add up as cumulative shares or densities do."""
    groups = bins.groupby("histogram")["frequency"]
    if frequency is not None or _are_whole(groups.sum()) or groups.size().min() < 3:
        return
    areas = (bins["frequency"] * (bins["upper"] - bins["lower"])).groupby(bins["histogram"]).sum()
    signs = {
        "cumulative": _looks_cumulative(bins) and _are_whole(groups.max()),
        "density": np.allclose(areas, 1, rtol=_ROUNDING),
    }
    for kind in filter(signs.__getitem__, signs):
        raise options.question(
            f"The frequencies add up as {kind} ones would.",
            {"If they are": {"frequency": kind}, "If they are counts": {"frequency": "count"}},
        )


def _from_one_edge(bins: pd.DataFrame, edges: str) -> pd.DataFrame:
    """Each bin reaches to its neighbour. Past the last number, it is open."""
    single, number = bins["upper"].isna(), bins["lower"]
    reached = bins.assign(upper=bins["upper"].fillna(number))
    before, after = _shifted(reached, "upper", 1), _shifted(bins, "lower", -1)
    lower, upper = {
        "lower": (number, after.fillna(np.inf)),
        "upper": (before.fillna(-np.inf), number),
        "middle": (
            (number + before.fillna(2 * number - after)) / 2,
            (number + after.fillna(2 * number - before)) / 2,
        ),
        "exact": (number, number),
    }[edges]
    return bins.assign(lower=lower.where(single, number), upper=upper.where(single, bins["upper"]))


def _with_limits_met(bins: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Class limits, such as 0-4 and 5-9, stop one unit of their last digit short of the next."""
    following = _shifted(bins, "lower", -1)
    gaps = (following - bins["upper"]).round(9)
    widths = (bins["upper"] - bins["lower"]).replace(np.inf, np.nan)
    unit = gaps[gaps > 0].min()
    if np.isnan(unit) or not np.isclose(np.log10(unit), np.round(np.log10(unit))):
        return bins
    is_labelled = "label" in bins and not any(map(_EXACT_ENDS.search, bins["label"].unique()))
    meet = (gaps == unit).sum()
    is_fine = 3 * unit <= widths.median() or (is_labelled and unit <= 1)
    if not is_fine or meet * (2 if is_labelled else 1.1) < gaps.count():
        return bins
    if not is_labelled:
        record.notes.append(
            f"Each bin stops {unit:g} short of the next, as class limits do, so it was extended "
            f"to meet it. To keep the gaps: {as_typed(edges='exact')}"
        )
    upper = (bins["upper"] + unit).round(9)
    return bins.assign(upper=upper.mask(following <= upper, following).clip(lower=bins["upper"]))


def _without_subtotals(bins: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Where labels overlap, keep the longest chain of them that covers the whole range."""
    overlap = bins["lower"] < _shifted(bins, "upper", 1)
    if "label" not in bins or not overlap.any():
        return bins
    own = bins[bins["histogram"] == bins["histogram"][overlap].iloc[0]]
    chains: list[list[Any]] = []
    for row in own.itertuples():
        meeting = [chain for chain in chains if 0 <= row.lower - chain[-1].upper <= 1]
        chains.append([*max(meeting, key=len, default=[]), row])
    span = own["lower"].clip(0).min(), own["upper"].max()
    whole = [c for c in chains if c[0].lower <= span[0] and c[-1].upper == span[1] and len(c) > 1]
    if not whole or not own["label"].is_unique:
        return bins
    kept = {row.label for row in max(whole, key=len)}
    subtotals = [label for label in own["label"] if label not in kept]
    record.leave_out(subtotals, "they overlap finer bins")
    return bins[~bins["label"].isin(subtotals)]


def _from_cumulative(bins: pd.DataFrame, are_shares: bool) -> pd.DataFrame:
    """Take differences. What the shares lack of the whole lies beyond the last edge."""
    rises, cumulative = _rises(bins), bins["frequency"]
    steps = cumulative - _shifted(bins, "frequency", 1 if rises else -1).fillna(0)
    for _, row in bins[steps < 0].head(1).iterrows():
        place = cell_name(row["object"], row["variable"])
        raise ValueError(f"{place}: the cumulative frequencies turn back near {row['lower']:g}.")
    whole = 1 if cumulative.max() <= 1 + _ROUNDING else 100
    rest = bins.drop_duplicates("histogram", keep="last" if rises else "first")
    rest = rest.assign(frequency=whole - rest["frequency"])
    rest = rest[
        (rest["frequency"] > whole / 1000) & np.isfinite(rest["upper" if rises else "lower"])
    ]
    if rises:
        rest = rest.assign(lower=rest["upper"], upper=np.inf)
    else:
        rest = rest.assign(upper=rest["lower"], lower=-np.inf)
    has_rest = are_shares and cumulative.max() <= 100 * (1 + _ROUNDING)
    return pd.concat([bins.assign(frequency=steps), rest if has_rest else None])


def _wanted_bounds(bins: pd.DataFrame, options: Options) -> tuple[float, ...] | None:
    """An example of `bounds`, if an open bin holds mass and those given do not reach beyond it."""
    filled = bins[bins["frequency"] > 0]
    below = filled.loc[np.isinf(filled["lower"]), "upper"]
    above = filled.loc[np.isinf(filled["upper"]), "lower"]
    least, most = options.bounds or (np.nan, np.nan)
    if (least < below).all() and (most > above).all():
        return None
    edges = np.unique(bins[["lower", "upper"]])
    edges = edges[np.isfinite(edges)]
    steps = np.diff(edges) if len(edges) > 1 else [max(abs(edges[0]), 1)]
    least = 0 if edges[0] > 0 else edges[0] - steps[0] * bool(len(below))
    most = edges[-1] + 2 * steps[-1] * bool(len(above))
    return tuple(int(x) if x == int(x) else float(f"{x:.6g}") for x in (least, most))


def _within_bounds(bins: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Close the open bins that hold mass at `bounds`, and the others at their own edge."""
    lower, upper, filled = bins["lower"], bins["upper"], bins["frequency"] > 0
    least, most = options.bounds or (np.nan, np.nan)
    if example := _wanted_bounds(bins, options):
        below, above = upper[filled & np.isinf(lower)], lower[filled & np.isinf(upper)]
        sides = [f"below {x:g}" for x in below.nsmallest(1)]
        sides += [f"above {x:g}" for x in above.nlargest(1)]
        problem = f"An open bin holds mass, {' and '.join(sides)}."
        if least >= (first := below.min()):
            problem += f" The bound {least:g} is too high: it must lie below the edge {first:g}."
        if most <= (last := above.max()):
            problem += f" The bound {most:g} is too low: it must lie above the last edge, {last:g}."
        raise options.question(
            f"{problem} Say how far the values reach. The choice moves means and distances.",
            {"For example": {"bounds": example}},
        )
    return bins.assign(
        lower=lower.mask(np.isinf(lower), upper.mask(filled, least)),
        upper=upper.mask(np.isinf(upper), lower.mask(filled, most)),
    )
