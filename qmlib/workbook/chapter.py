"""A notebook's link to the workbook: it shows, scores and saves tables and figures."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from qmlib.core.files import locked, write_whole
from qmlib.datasets import published
from qmlib.plots.saving import FORMATS, render
from qmlib.plots.style import use_style
from qmlib.workbook import scorecard
from qmlib.workbook.marked_table import marked_table
from qmlib.workbook.parameters import changed_parameters

RECORDED_SEED = 0


class Chapter:
    """Outputs for one paper ("quantile" or "cwd"), or for the notebooks "beyond" them.

    Files go to `output_dir`/`paper`; without an `output_dir`, results are only shown. A
    notebook's text and recorded verdicts describe its default parameters. If any has changed,
    the chapter opens with a notice, and a surprising result is marked instead of raised.
    """

    def __init__(
        self,
        paper: str,
        output_dir: str | Path | None = None,
        seed: int = RECORDED_SEED,
        figure_format: str = "png",
    ) -> None:
        if figure_format not in FORMATS:
            raise ValueError(f"figure_format must be png, pdf or svg, not {figure_format!r}.")
        self.paper, self.figure_format = paper, figure_format
        self.output_dir = None if output_dir is None else Path(output_dir)
        self._changed = changed_parameters() | ({} if seed == RECORDED_SEED else {"seed": seed})
        if self._changed:
            display(_notice(self._changed))
        use_style()
        for option in ("display.max_rows", "display.max_columns", "display.max_colwidth"):
            pd.set_option(option, None)  # nbval cannot check what pandas hides

    def figure(self, name: int | str, figure: Figure) -> Image:
        """Show and save a figure: the paper's by its number, one of our own by a name."""
        stem = f"fig{name:02}" if isinstance(name, int) else name
        rendered = {kind: render(figure, kind) for kind in {"png", self.figure_format}}
        plt.close(figure)
        self._write(f"{stem}.{self.figure_format}", rendered[self.figure_format])
        return Image(rendered["png"], width=round(100 * figure.get_figwidth()))

    def table(self, item: int | str, computed: pd.DataFrame, given: Collection[str] = ()) -> HTML:
        """Show, score and save a table that the paper prints, by its number or full name.

        Rows and columns in `given` are the paper's inputs; their verdict is "given".
        """
        item = f"Table {item}" if isinstance(item, int) else item
        shown = self._compare(item, computed, given)
        self.save(published.file_stem(item), computed)
        return shown

    def claims(self, item: str, computed: Mapping[str, Any]) -> HTML:
        """Show and score what the paper states in its text, or of a figure."""
        return self._compare(item, pd.Series(computed, dtype=object).to_frame("Value"), ())

    def save(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """Save a table as `name`.csv, and return it for display."""
        texts = table.map(scorecard.as_text, digits=6)
        self._write(f"{name}.csv", texts.to_csv(lineterminator="\n").encode())
        return table

    def printed(self, item: int | str) -> pd.DataFrame:
        """The paper's own version of an item, as text."""
        return published.printed(self.paper, f"Table {item}" if isinstance(item, int) else item)

    def _compare(self, item: str, computed: pd.DataFrame, given: Collection[str]) -> HTML:
        printed = self.printed(item)
        rows = computed.index.union(printed.index, sort=False).rename(computed.index.name)
        columns = computed.columns.union(printed.columns, sort=False)
        printed, computed = (t.reindex(index=rows, columns=columns) for t in (printed, computed))
        differences = published.recorded_differences(self.paper, item)
        scores = scorecard.score_item(printed, computed, differences, given)
        if self._changed:
            scores = [_reconsidered(score) for score in scores if score.printed or score.computed]
        else:
            scorecard.require_explained(item, scores)
        if self.output_dir is not None:
            with locked(self.output_dir):
                scored = scorecard.as_rows(self.paper, item, scores)
                scorecard.update_scorecard(self.output_dir / scorecard.SCORECARD, scored)
        return HTML(marked_table(item, computed.map(scorecard.as_text, digits=6), scores))

    def _write(self, name: str, content: bytes) -> None:
        if self.output_dir is not None:
            write_whole(self.output_dir / self.paper / name, content)


def _notice(changed: Mapping[str, Any]) -> Markdown:
    settings = ", ".join(f"`{name} = {value!r}`" for name, value in changed.items())
    return Markdown(
        f"> **Parameters changed:** {settings}. The outputs below use your values. "
        "The rest of the text, and the notes under the tables, describe the defaults."
    )


def _reconsidered(score: scorecard.Score) -> scorecard.Score:
    """A cell that equals the paper is a match, even if it differs under the defaults."""
    if score.verdict == scorecard.UNEXPLAINED and score.computed == score.printed:
        return replace(score, verdict="match", reason="")
    return score
