"""The summaries in notebook 00: the map of both papers, the totals, the picture and the errata."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from qmlib.core.names import listing
from qmlib.core.paths import FIGURES
from qmlib.datasets.published import VERDICTS
from qmlib.plots.verdicts import VERDICT_COLOURS, verdict_bars
from qmlib.workbook.scorecard import SCORECARD, read_scorecard

PAPERS = {"quantile": "Quantile method", "cwd": "Cluster width"}


def load_scorecard(output_dir: str | Path | None = None) -> pd.DataFrame:
    """The scorecard in `output_dir` if a run has left one there, or else the project's own."""
    fresh = Path(output_dir or FIGURES, SCORECARD)
    return read_scorecard(fresh if fresh.exists() else FIGURES / SCORECARD)


def totals(scores: pd.DataFrame) -> pd.DataFrame:
    """The number of cells with each verdict, by paper."""
    counts = pd.crosstab(scores["paper"], scores["verdict"]).rename_axis(index=None, columns=None)
    verdicts = pd.Index(VERDICTS).union(counts.columns, sort=False)
    counts = counts.reindex(index=list(PAPERS), columns=verdicts, fill_value=0).rename(index=PAPERS)
    return counts.assign(all=counts.sum(axis=1))


def errata(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each slip: where it is, and the evidence."""
    slips = scores[scores["verdict"] == "erratum"].replace({"paper": PAPERS})
    cells = slips.groupby(["paper", "item", "reason"], sort=False)["cell"]
    rows = cells.agg(lambda names: listing(list(names), most=2)).reset_index("reason")
    return rows[["cell", "reason"]].rename(columns={"cell": "where", "reason": "evidence"})


def scorecard_figure(scores: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(1, 2, figsize=(9, 6), gridspec_kw={"wspace": 0.06})
    for ax, (paper, title) in zip(axes, PAPERS.items(), strict=True):
        own = scores[scores["paper"] == paper]
        ax.set(title=f"{title}: {len(own):,} cells", xlabel="Share of the item's cells")
        if len(own):
            verdict_bars(ax, own)
    bars = {bar.get_label(): bar for ax in axes for bar in ax.containers}
    shown = [verdict for verdict in VERDICT_COLOURS if verdict in bars]
    figure.legend([bars[v] for v in shown], shown, loc="outside upper center", ncols=8, fontsize=9)
    return figure
