"""A computed table in HTML, with the cells that differ from the paper marked and explained."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from string import ascii_lowercase

import pandas as pd

from qmlib.datasets.published import DEPENDENT, VERDICTS
from qmlib.workbook.scorecard import UNEXPLAINED, Score, cells_of


def marked_table(item: str, texts: pd.DataFrame, scores: Sequence[Score]) -> str:
    """Show `texts` with each scored cell at its printed precision, and a note per cause."""
    causes = dict.fromkeys((s.verdict, s.reason) for s in scores if s.verdict != "match")
    marks = dict(zip(causes, ascii_lowercase, strict=False))
    shown, places = texts.map(escape), cells_of(texts)
    for score in scores:
        if score.cell in places:
            shown.at[places[score.cell]] = _cell(score, marks.get((score.verdict, score.reason)))
    counts = Counter(score.verdict for score in scores)
    tally = ", ".join(f"{counts[v]} {v}" for v in (*VERDICTS, UNEXPLAINED) if counts[v])
    notes = "".join(
        f"<p><sup>{mark}</sup> <b>{verdict.capitalize()}.</b> {escape(reason)}</p>"
        for (verdict, reason), mark in marks.items()
    )
    shown = shown.rename(index=escape, columns=escape)
    table = shown.rename_axis(index=None, columns=texts.index.name).to_html(escape=False, border=0)
    return f"<p><b>{item}</b>: {tally}</p>{table}{notes}"


def _cell(score: Score, mark: str | None) -> str:
    if mark is None:
        return escape(score.computed)
    if score.verdict in DEPENDENT and score.computed == score.printed:
        return f"{escape(score.computed)}<sup>{mark}</sup>"
    # Bold as well as highlighted, because GitHub's viewer drops the highlight.
    return (
        f"<mark><b>{escape(score.computed or 'none')}</b></mark><sup>{mark}</sup>"
        f"<br><small>printed {escape(score.printed or 'nothing')}</small>"
    )
