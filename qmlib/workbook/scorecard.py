"""Cell-by-cell comparison of computed results with printed ones."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from qmlib.core.files import write_whole
from qmlib.datasets.published import DEPENDENT, OTHER_CELLS, Difference

SCORECARD = "scorecard.csv"
COLUMNS = ["paper", "item", "cell", "printed", "computed", "verdict", "reason"]
UNEXPLAINED = "unexplained"
_GIVEN = Difference("given", "These are printed inputs, so agreement confirms nothing.", [])
# The look-behind spares the digits in names such as GDC5.
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
_SPREAD = "# (#–#)"
_WITHIN_SPREAD = "The result is random, and the printed value lies within our range over the draws."


class ScorecardError(Exception):
    """The computed results and the record of differences disagree."""


@dataclass(frozen=True)
class Score:
    cell: str
    printed: str
    computed: str
    verdict: str
    reason: str = ""


def as_text(value: Any, digits: int = 10) -> str:
    """Write a number, an interval (a pair), a truth value or text the way the papers do."""
    if isinstance(value, tuple):
        return "[" + ", ".join(as_text(end, digits) for end in value) + "]"
    if pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return f"{round(float(value), 12) + 0.0:.{digits}g}"  # adding 0.0 turns -0.0 into 0.0
    return str(value)


def spread(draws: Iterable[float]) -> str:
    """Write a random result as "mean (least–greatest)". It is scored against that range."""
    values = pd.Series(list(draws), dtype=float)
    mean, low, high = (as_text(value, 6) for value in values.agg(["mean", "min", "max"]))
    return mean if low == high else f"{mean} ({low}–{high})"


def cells_of(frame: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """Map each cell's name to its row and column. A list of claims has only one column."""
    return {
        row if frame.shape[1] == 1 else f"{row} / {column}": (row, column)
        for row in frame.index
        for column in frame.columns
    }


def score_item(
    printed: pd.DataFrame,
    computed: pd.DataFrame,
    differences: Mapping[str, Difference],
    given: Collection[str] = (),
) -> list[Score]:
    """Score every cell that either table fills. The rows and columns in `given` are inputs."""
    printed, computed = printed.align(computed.map(as_text))
    scores = []
    for cell, at in cells_of(printed).items():
        default = _GIVEN if set(at) & set(given) else differences.get(OTHER_CELLS)
        recorded = differences.get(cell, default)
        scores.append(_score(cell, as_text(printed.at[at]), as_text(computed.at[at]), recorded))
    scores = [score for score in scores if score.printed or score.computed]
    gone = sorted(differences.keys() - {OTHER_CELLS} - {score.cell for score in scores})
    return scores + [Score(cell, "", "", UNEXPLAINED, "no such cell") for cell in gone]


def count_agreeing(printed: pd.DataFrame, computed: pd.DataFrame) -> int:
    """How many cells are the same at the printed precision."""
    return sum(score.verdict == "match" for score in score_item(printed, computed, {}))


def _score(cell: str, printed: str, computed: str, recorded: Difference | None) -> Score:
    is_spread = _NUMBER.sub("#", computed) == _SPREAD
    expected = _SPREAD.replace("#", printed) if is_spread else printed
    theirs, ours = _NUMBER.findall(expected), [float(x) for x in _NUMBER.findall(computed)]
    gap, agrees, covered = float("inf"), False, False
    if _NUMBER.sub("#", expected) == _NUMBER.sub("#", computed):
        decimals = [len(number.partition(".")[2]) for number in theirs]
        gaps = [abs(float(a) - b) for a, b in zip(theirs, ours, strict=True)]
        agrees = all(g <= 0.5 * 10.0**-d + 1e-9 for g, d in zip(gaps, decimals, strict=True))
        gap = max(gaps, default=0.0)
        if is_spread:
            covered = round(ours[1], decimals[0]) <= float(printed) <= round(ours[2], decimals[0])
        # A differing whole number gets one more digit, so that the size of the gap shows.
        shown = iter(
            as_text(round(x, 1)) if d == 0 else f"{round(x, d) + 0.0:.{d}f}"
            for x, d in zip(ours, decimals, strict=True)
        )
        computed = printed if agrees else _NUMBER.sub(lambda _: next(shown), computed)
    if recorded is None and covered and not agrees:
        verdict, reason = "close", _WITHIN_SPREAD
    elif recorded is None:
        verdict, reason = ("match", "") if agrees else (UNEXPLAINED, "no reason is recorded")
    elif agrees and recorded.verdict not in (*DEPENDENT, "stand-in"):
        verdict, reason = UNEXPLAINED, "the recorded difference has gone"
    elif not agrees and recorded.verdict in DEPENDENT and recorded.tolerance is None:
        verdict, reason = UNEXPLAINED, f"recorded as {recorded.verdict}, but it does not agree"
    elif recorded.tolerance is None:
        verdict, reason = recorded.verdict, recorded.reason
    elif not agrees and gap > recorded.tolerance + 1e-9:
        verdict, reason = UNEXPLAINED, f"past the recorded tolerance of {recorded.tolerance:g}"
    else:
        verdict, reason = recorded.verdict, f"Within {recorded.tolerance:g}. {recorded.reason}"
    return Score(cell, printed, computed, verdict, reason)


def require_explained(item: str, scores: Iterable[Score]) -> None:
    faults = [
        f"  {score.cell}: printed {score.printed!r}, computed {score.computed!r}; {score.reason}"
        for score in scores
        if score.verdict == UNEXPLAINED
    ]
    if faults:
        raise ScorecardError("\n".join([f"{item} disagrees with data/published/:", *faults]))


def as_rows(paper: str, item: str, scores: Iterable[Score]) -> pd.DataFrame:
    rows = [{"paper": paper, "item": item, **asdict(score)} for score in scores]
    return pd.DataFrame(rows, columns=COLUMNS)


def read_scorecard(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def update_scorecard(path: Path, rows: pd.DataFrame) -> None:
    """Replace the items that `rows` covers, and keep the others."""
    if path.exists():
        old = read_scorecard(path)
        replaced = (old["paper"] + old["item"]).isin(rows["paper"] + rows["item"])
        rows = pd.concat([old[~replaced], rows])
    in_order = rows.sort_values(
        ["paper", "item"],
        key=lambda names: names.str.replace(r"\d+", lambda n: n[0].zfill(2), regex=True),
        kind="stable",
    )
    write_whole(path, in_order.to_csv(index=False, lineterminator="\n").encode())
