"""Totals, and other rows and columns that repeat what the rest of a table says."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from qmlib.reading.headings import find_column, key, with_role
from qmlib.reading.margins import is_blank
from qmlib.reading.names import read_names
from qmlib.reading.numerals import kind_of, parsed
from qmlib.reading.options import Options
from qmlib.reading.record import Record, quoted

_TOTAL = "(?i:(?:grand |sub-?)?totals?|all|overall):?"
# These count only if the other rows add up to them.
_PERHAPS_TOTAL = "(?i:sum|(?:all|total|both) .+|(?:ins)?gesamt|ensemble|totaal|totale)"
_SUBTOTAL = "(?i: (?:sub-?)?total)"
_MEASURE = "n|no|counts?|number|freq|frequency|estimate|(?P<share>%|percent|percentage|pct|share)"


def without_totals(cells: pd.DataFrame, options: Options, record: Record) -> pd.DataFrame:
    """Drop the rows called Total, All or "North Total" that stand for other rows."""
    by = {find_column(name, cells) for name in options.by}
    texts = [name for name in cells.columns[: 3 if by else 50] if kind_of(cells[name]) == "text"]
    spared = {find_column(name, cells) for name in options.roles} | {with_role("variable", texts)}
    naming = {*texts, *by, *cells.columns[:2]} - spared
    worded = [name for name in cells if name in naming and cells[name].dtype.kind == "O"]
    called = [name for name in worded if len(_totals(cells[name]))]
    if not called:
        return cells
    names = cells.loc[:, cells.columns.isin([*texts, *by, *called])].apply(read_names)
    marks = pd.DataFrame({name: names[name].isin(_totals(names[name])) for name in called})
    is_plain, dropped = ~marks.any(axis=1), pd.Series(False, cells.index)
    words: list[str] = []
    for name in marks:
        adds_up = _adds_up(cells[marks[name] & (marks.sum(axis=1) == 1)], cells[is_plain])
        found = marks[name] if adds_up else _heads_groups(names, marks[name], options)
        words += list(names.loc[found, name].unique())
        dropped |= found
    if not words:
        return cells
    record.notes.append(f"Rows of totals were left out: {quoted(list(dict.fromkeys(words)))}.")
    record.skip(cells[dropped].head(100).to_numpy())
    # A name in a merged cell is written once, perhaps in a row that goes.
    merged = [name for name in names if (names[name].notna() & is_blank(cells[name])).any()]
    return cells.assign(**{name: names[name].astype("str") for name in merged})[~dropped]


def distinct_frequencies(headings: Sequence[str], record: Record) -> list[str]:
    """Among the frequencies of bins, leave out "Men %" beside "Men n", and a column of totals."""
    parts = {name: split_measure(name) for name in headings}
    counted = {key(owner) for owner, is_share in parts.values() if not is_share}
    shares = [
        name for name, (owner, is_share) in parts.items() if is_share and key(owner) in counted
    ]
    record.leave_out(shares, "they are percentages beside the counts")
    kept = [name for name in parts if name not in shares]
    totals = (
        [name for name in kept if re.fullmatch(f"{_TOTAL}|[Ss]um", parts[name][0])]
        if kept[2:]
        else []
    )
    record.leave_out(totals, "they are totals")
    return [name for name in kept if name not in totals]


def split_measure(heading: str) -> tuple[str, bool]:
    """Split "Men (n)" or "% Men" into "Men", and whether it holds shares."""
    for form in (
        rf"(?P<of>.+?)[\s_.:!(\[]+(?:{_MEASURE})[)\].]?",
        rf"(?:{_MEASURE})[ _](?P<of>.+)",
    ):
        if found := re.fullmatch(form, heading[:300], re.IGNORECASE):
            return found["of"], bool(found["share"])
    return heading, False


def _totals(names: pd.Series) -> pd.Series:
    """Those of the names that speak of a total."""
    distinct = pd.Series(names.dropna().unique()).astype("str").str.strip()
    called = distinct[distinct.str.fullmatch(f"(?:{_TOTAL}|{_PERHAPS_TOTAL}|.+{_SUBTOTAL})")]
    owners = called.str.replace(f"{_SUBTOTAL}$", "", regex=True)  # "North Total" needs a "North"
    return called[owners.isin(distinct[distinct.isin(owners)]) | called.str.fullmatch(_TOTAL)]


def _adds_up(totals: pd.DataFrame, others: pd.DataFrame) -> bool:
    """Whether a few rows sum to the same as the others. Some columns are ends of bins, or years."""
    if not 0 < 2 * len(totals) <= len(others):
        return False
    names = [name for name in totals.columns[:50] if kind_of(totals[name]) == "numbers"]
    for mark in ".," if names else "":
        total, rest = (rows[names].apply(parsed, mark=mark).sum() for rows in (totals, others))
        if np.isclose(total, rest, rtol=0.005)[total != 0].sum() >= max((total != 0).sum() / 3, 1):
            return True
    return False


def _heads_groups(names: pd.DataFrame, marked: pd.Series, options: Options) -> pd.Series:
    """The totals that have several other names in their group. Quantiles and shares do not add."""
    own = names[marked.name]
    found = marked & ~own.str.fullmatch(_PERHAPS_TOTAL, na=False)
    if options.by or options.layout == "raw":  # among raw rows, a group may be called Total or All
        by = [name for name in names if key(name) in map(key, options.by)]
        keys = [*by, *filter(None, [with_role("variable", names)])]
        if own.name not in by or names.loc[found, keys].duplicated().any():
            return found & False
    before = names.loc[:, : own.name].iloc[:, :-1]  # an inner column is blank beside a subtotal
    outer = [names[name].cat.codes for name in before if before[name][marked].notna().any()]
    outer = [] if own.is_unique else outer  # beside a full list of names, they are no groups
    sizes = own.mask(marked).groupby(outer or np.zeros(len(own))).transform("nunique")
    return found & (sizes > 0) & (sizes[found] > 1).any()
