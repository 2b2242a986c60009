"""The summaries in notebook 00: the map of both papers, the totals, the picture and the errata."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
from matplotlib.figure import Figure

from qmlib.core.names import listing
from qmlib.core.paths import FIGURES, NOTEBOOKS
from qmlib.datasets.published import VERDICTS, contents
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


def index() -> str:
    """A Markdown table of every table and figure, each linked to the section that makes it."""
    lines = ["| Paper | Item | Shows | Notebook | Data |", "|---|---|---|---|---|"]
    for notebook, items in contents().groupby("notebook"):
        headings = _headings(NOTEBOOKS / f"{notebook}.ipynb")
        for row in items.to_dict("records"):
            # JupyterLab's anchor is the heading's text, with hyphens for spaces.
            link = f"<{notebook}.ipynb#{headings[row['item']].replace(' ', '-')}>"
            cells = [PAPERS[row["paper"]], f"[{row['item']}]({link})", row["caption"]]
            lines.append(f"| {' | '.join(cells)} | {str(notebook)[:2]} | {row['data']} |")
    return "\n".join(lines)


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


def _headings(notebook: Path) -> dict[str, str]:
    """The heading above each numbered table and figure of a notebook."""
    headings, heading = {}, ""
    for cell in nbformat.read(notebook, 4).cells:
        if cell.cell_type == "markdown":
            heading = [heading, *re.findall(r"(?m)^#+ (.+)", cell.source)][-1]
        for kind, number in re.findall(r"book\.(table|figure)\(\s*(\d+),", cell.source):
            headings[f"{kind.capitalize()} {number}"] = heading
    return headings
