"""Tables in the dialect of one program, rewritten as plain ones.

Each function knows its dialect by the headings or the first rows, and leaves other tables alone.
"""

import pandas as pd

from qmlib.reading.headings import key
from qmlib.reading.margins import is_blank
from qmlib.reading.names import read_names
from qmlib.reading.record import Record, quoted

_OF_TEXT = ("unique", "top", "freq")  # what pandas says about a column of text
_BESIDE_COUNTS = r"(?i)% (?:within|of) .+|(?:row|col|column|total) (?:N )?%|expected.*|.*residual"


def as_plain_table(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    for rewrite in (_eurostat, _pandas_describe, _r_summary, _r_describe, _spss_crosstab):
        cells = rewrite(cells, record)
    return cells


def _eurostat(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """The first column packs the keys, and a flag may follow a number: "20 p" is provisional."""
    packed = cells.columns[0]
    if record.separator != "\t" or "\\" not in packed or "," not in packed:
        return cells
    headings = packed.split("\\")[0].split(",")
    keys = cells[packed].astype("str").str.split(",", n=len(headings) - 1, expand=True)
    written = cells.iloc[:, 1:].astype("str")
    numbers = written.replace(r"^ *([-\d.:]+) +[a-z]+ *$", r"\1", regex=True)
    if not numbers.equals(written):
        record.notes.append("The flags after the numbers, such as p for provisional, were dropped.")
    return keys.rename(columns=dict(enumerate(headings))).join(numbers)


def _pandas_describe(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """`describe(include="all")` has columns of text too. Only those have a `top` value."""
    reason = "they are not numeric"
    for name in _with_cells(cells, *_OF_TEXT):  # a row per statistic
        tops = cells.loc[cells[name] == "top", name:].iloc[:, 1:]
        texts = [other for other in tops if not is_blank(tops[other]).all()]
        record.leave_out(texts, reason)
        return cells[~cells[name].isin(_OF_TEXT)].drop(columns=texts)
    for prefix in [name.removesuffix("unique") for name in cells if name.endswith("unique")]:
        own = [prefix + word for word in _OF_TEXT]
        if not {*own, prefix + "count"} <= set(cells):
            continue
        is_text = ~is_blank(cells[prefix + "top"])
        if not prefix:  # a row per variable
            record.leave_out(list(cells.iloc[is_text, list(cells).index("count") - 1]), reason)
            cells = cells[~is_text]
        elif is_text.any():  # groups of columns, in which a statistic is one word
            record.leave_out([prefix.strip()], reason)
            own = [name for name in cells if name.rpartition(" ")[0] == prefix.strip()]
        cells = cells.drop(columns=own)
    return cells


def _r_summary(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """In `summary()` of a data frame, each cell has its own label: "Min.   :4.3"."""
    first = cells.iloc[0].astype("str") if len(cells) in (6, 7) else pd.Series(dtype="str")
    names = list(first.index[first.str.match(r"\W*Min\.\W*:")])
    if not names:
        return cells
    record.leave_out([n for n in cells.columns[1:] if n not in names], "they are not numeric")
    labelled = cells[names].head(6).astype("str")  # a seventh row counts the missing values
    statistics = labelled[names[0]].str.split(":").str[0].rename("statistic")
    return pd.concat([statistics, labelled.replace("^[^:]*:", "", regex=True)], axis=1)


def _r_describe(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """The package psych numbers its rows and variables, and calls x in the first group x1."""
    named = cells.rename(columns=key) if "vars" in map(key, cells) else pd.DataFrame()
    if not {"vars", "n", "mean", "sd", "se"} <= set(named):
        return cells
    record.leave_out(list(named.filter(["item", "vars"])), "they only number the rows", note=False)
    if not {"item", "group1"} <= set(named):
        return cells.loc[:, named.columns != "vars"]
    variables, groups = named["vars"], named.filter(regex=r"^group\d$")
    row_names = list(named.filter(regex=r"^(?:(?:column|unnamed) \d+|index|x)$"))
    for name in row_names:
        variables = read_names(named[name]).groupby(variables).transform("first").str[:-1]
    statistics = named.drop(columns=["item", "vars", *groups, *row_names])
    return groups.assign(variable=variables).join(statistics)


def _spss_crosstab(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Each row of counts has rows below it such as "% within town"."""
    for name in _with_cells(cells, "Count"):
        labels = cells[name].astype("str").str.strip()
        others = labels[labels != "Count"]
        if len(others) and others.str.fullmatch(_BESIDE_COUNTS).all() and labels.iloc[0] == "Count":
            record.notes.append(f"Rows beside the counts were left out: {quoted(others.unique())}.")
            return cells[labels == "Count"].drop(columns=name)
    return cells


def _with_cells(cells: pd.DataFrame, *words: str) -> list[str]:
    """Those of the first columns that have all these words in their first rows."""
    head = cells.iloc[:4, :6]
    return [name for name in head if set(words) <= {str(cell).strip() for cell in head[name]}]
