"""Tell the bins of a histogram from rows that merely have a minimum and a maximum."""

from dataclasses import replace

import pandas as pd

from qmlib.reading.columns import bound_columns, key, with_role
from qmlib.reading.names import filled_down, read_names
from qmlib.reading.numerals import interval_ends, kind_of, read_numbers
from qmlib.reading.record import Record

WEIGHTS = ("probability", "percent", "count")
DASHED = r"^\s*([-−]?\d[\d.,]*) *(?:[-–—]|to) *([-−]?\d[\d.,]*)\s*$"


def are_bins(cells: pd.DataFrame, by: list[str], record: Record) -> bool:
    """Whether each group's rows are bins: end to end, or apart but shared among the groups."""
    bounds = bound_columns(cells)
    if list(bounds) != [0, 1] or not by:
        return False
    try:
        ends = read_numbers(cells[list(bounds.values())], replace(record), complete=False)
    except ValueError:  # the layout that reads these columns names the cell
        return False
    ends = ends.set_axis(["lower", "upper"], axis=1).dropna().sort_values(["lower", "upper"])
    groups = [filled_down(read_names(cells[name])) for name in by]
    gaps = (ends["lower"] - ends["upper"].groupby(groups).shift()).dropna()
    shared = 2 * len(ends.drop_duplicates()) <= len(ends) + 1
    return len(gaps) > 0 and gaps.min() >= 0 and (shared or gaps.max() == 0)


def with_plain_bins(cells: pd.DataFrame, by: list[str], record: Record) -> pd.DataFrame:
    """Give a long table two columns of bounds, and a histogram's counts a name that says so."""
    split, unread = (cells, pd.Series()) if bound_columns(cells) else _split(cells, by)
    bounds = bound_columns(split)
    if list(bounds) != [0, 1]:
        return cells
    rest = [name for name in split if name not in (*bounds.values(), *by)]
    is_long = any(with_role(role, rest) for role in ("variable", "probability"))
    names = _grouping(split.drop(unread.index), by, record)
    numeric = [name for name in rest if name not in names and kind_of(split[name]) == "numbers"]
    numeric = [name for name in numeric if not with_role("counter", [name])]
    weighted = any(with_role(role, rest) for role in WEIGHTS)
    if not names or not (weighted or len(numeric) == 1):
        looks_binned = names or ("lower" in key(bounds[0]) if split is cells else weighted)
        stays_raw = not is_long and not (weighted and split is cells)
        if by and numeric and looks_binned and stays_raw and cells.duplicated(by).any():
            record.notes.append(
                "The rows were read as raw measurements. If they are bins, they must not "
                "overlap, and one column of numbers must be called count."
            )
        typed = any(kind_of(cells[name]) == "intervals" for name in cells if is_long)
        return split if typed else cells
    for row, cell in unread.head(1).items():
        raise ValueError(
            f"Row {row}, column {unread.name!r}: the bin {cell!r} needs two ends, as in 80-100."
        )
    if weighted:
        return split
    record.notes.append(
        f"The rows were read as the bins of histograms, with {numeric[0]!r} as their counts. "
        "Call that column count to confirm it. If it holds no counts, remove it or the bins."
    )
    return split.rename(columns={numeric[0]: "count"})


def is_long_table(cells: pd.DataFrame, by: list[str], record: Record) -> bool:
    """Whether rows that share a name are variables or bins, rather than raw measurements."""
    bounds = bound_columns(cells)
    roles = {role for role in ("variable", *WEIGHTS) if with_role(role, cells.columns)}
    if not bounds or not roles:
        return False
    if roles != {"count"} or "lower" in key(bounds.get(0, "")) or _grouping(cells, by, record):
        return True
    if cells.duplicated(by).any():
        record.notes.append(
            "The rows were read as raw measurements, since their ranges do not line up as bins. "
            "If they are bins or intervals, name their ends lower and upper."
        )
    return False


def _grouping(cells: pd.DataFrame, by: list[str], record: Record) -> list[str]:
    """The columns within whose groups the rows are bins, if there are such."""
    rest = [name for name in cells if name not in (*bound_columns(cells).values(), *by)]
    texts = [name for name in rest if kind_of(cells[name]) == "text"]
    variable = [name for name in [with_role("variable", rest)] if name]
    first = by or [name for name in rest if name not in variable][:1]
    choices = ([*first, *variable], [*first, *texts], [*by, *texts])
    return next((names for names in choices if are_bins(cells, names, record)), [])


def _split(cells: pd.DataFrame, by: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """Split the only column of cells like [0, 20) or 0-20. Also return those like 80+."""
    kinds = {name: kind_of(cells[name].head(200)) for name in cells if name not in by}
    typed = [name for name in kinds if kinds[name] == "intervals"]
    dashed = [name for name in kinds if kinds[name] == "text" and _is_dashed(cells[name])]
    if len(typed) == 1:
        lower, upper = interval_ends(cells[typed[0]])
        return cells.drop(columns=typed).assign(lower=lower, upper=upper), pd.Series()
    if typed or len(dashed) != 1:
        return cells, pd.Series()
    ends = cells[dashed[0]].astype("str").str.extract(DASHED)
    unread = cells.loc[ends[0].isna(), dashed[0]]
    return cells.drop(columns=dashed).assign(lower=ends[0], upper=ends[1]), unread


def _is_dashed(column: pd.Series) -> bool:
    text = column.head(200).astype("str")
    seasons = text.str.match(r"\s*(?:19|20)\d\d\b").all()  # 2019-2020 is no bin
    return text.str.match(DASHED).mean() >= 0.5 and not seasons
