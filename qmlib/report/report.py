"""A template's link to its report: it shows and saves sentences, tables, figures and pictures."""

import warnings
from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import PIL.Image
from IPython.display import HTML, Image, display
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from qmlib.core.files import write_whole
from qmlib.core.spreadsheet import write_csv
from qmlib.densities.images.pixels import read_pixels
from qmlib.plots.saving import render
from qmlib.plots.style import use_style
from qmlib.plots.tiles import tile_boxes
from qmlib.report.page import image_tag
from qmlib.report.wording import Finding, MinorFinding, aligned_numbers, percent, pvalue

THUMBNAIL = 96  # pixels a side, as shown


class Report:
    """Shows results in a notebook, with every name kept as text, and perhaps saves them.

    Parameters
    ----------
    folder : path, optional
        Where to write the tables and figures. By default they are only shown.

    Attributes
    ----------
    findings : list of str
        The sentences shown so far that matter most.
    files : list of str
        The names of the CSV files so far.

    Examples
    --------
    >>> report = Report()
    >>> report.save("sizes", pd.DataFrame({"size": [3, 4]}))
    >>> report.files
    ['sizes.csv']
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = None if folder is None else Path(folder)
        self.findings: list[str] = []
        self.files: list[str] = []
        use_style()
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `figure` deals with those
        # A notebook that is passed on should not tell where its libraries were installed.
        warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"

    def say(self, sentences: Iterable[str]) -> None:
        """Show a list of points, unless it is empty."""
        points = list(sentences)
        self.findings += [p for p in points if isinstance(p, Finding) and p not in self.findings]
        self.findings.sort(key=lambda finding: isinstance(finding, MinorFinding))
        _show("".join(f"<li>{escape(point)}</li>" for point in points), "<ul>{}</ul>")

    def note(self, text: str) -> None:
        """Show small print."""
        _show(escape(text), '<p class="note">{}</p>')

    def table(self, frame: pd.DataFrame, name: str | None = None, most: int = 20) -> None:
        """Show the first rows of a table, unless it is empty. With a `name`, save all of it.

        Columns whose names begin with "share" are shown in per cent.
        """
        if name:
            self.save(name, frame)
        if frame.empty:
            return
        top = frame.head(most).reset_index(allow_duplicates=True)
        heads, columns = zip(*(_column(str(head), v) for head, v in top.items()), strict=True)
        rows = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
        texts = top.select_dtypes(exclude="number").astype(str)
        letters = sum(len(str(head)) + 4 for head in top) + texts.map(len, "ignore").max().sum()
        kind = ' class="wide"' * int(letters > 56)  # more than a phone has room for
        _show(f"<table{kind}><thead><tr>{''.join(heads)}</tr></thead><tbody>{rows}</tbody></table>")
        if len(frame) > len(top):
            rest = f" All are in {name}.csv." if name else ""
            self.note(f"These are the first {len(top):,} of {len(frame):,} rows.{rest}")

    def save(self, name: str, frame: pd.DataFrame) -> None:
        """Write `name`.csv, with the index as its first columns."""
        self.files.append(f"{name}.csv")
        if self.folder is not None:
            text = write_csv(frame.reset_index(allow_duplicates=True))
            self._write(f"{name}.csv", str(text).encode(errors="replace"))

    def figure(self, name: str, axes: Any) -> None:
        """Show and save what a `plot` returned: a PNG or, if our font lacks its letters, an SVG.

        The SVG keeps its text as text, and the reader's browser finds the fonts.
        """
        figure = np.ravel(axes)[0].get_figure(root=True)
        kind = "png" if _has_all_letters(figure) else "svg"
        for text in figure.findobj(Text) if kind == "svg" else ():
            text.set_path_effects([])  # a halo would turn the letters into outlines
        boxes = tile_boxes(figure)
        if layout := figure.get_layout_engine():  # left in place, it makes saving draw twice
            layout.execute(figure)
            with plt.rc_context({"figure.constrained_layout.use": False}):
                figure.set_layout_engine(None)
        with plt.rc_context({"svg.fonttype": "none"}):
            content = render(figure, kind)
        plt.close(figure)
        self._write(f"figures/{name}.{kind}", content)
        width, alt = round(100 * figure.get_figwidth()), name.replace("_", " ")
        if kind == "png":
            display(Image(content, width=width, alt=alt, metadata={"tiles": boxes}))
        else:
            _show(image_tag("svg+xml", content, width, alt), '<div class="figure">{}</div>')

    def pictures(self, heading: str, captions: Mapping[Path, str]) -> None:
        """Show image files as thumbnails, each with its caption."""
        cards = "".join(
            f'<figure style="display:inline-block;vertical-align:top;margin:4px 8px 4px 0;'
            f'width:{THUMBNAIL}px;font-size:11px;line-height:1.25;overflow-wrap:anywhere">'
            f'<img src="data:image/jpeg;base64,{b64encode(_thumbnail(file)).decode()}" alt="" '
            f'style="width:{THUMBNAIL}px;height:{THUMBNAIL}px;object-fit:contain">'
            f"<figcaption>{escape(caption).replace('/', '/<wbr>')}</figcaption></figure>"
            for file, caption in captions.items()
        )
        if cards:
            _show(f'<p style="break-after:avoid"><b>{escape(heading)}</b></p>{cards}')

    def _write(self, name: str, content: bytes) -> None:
        if self.folder is not None:
            write_whole(self.folder / name, content)


def _column(head: str, values: pd.Series) -> tuple[str, list[str]]:
    """A column's heading and cells. Each cell names its column, for screens too narrow for rows."""
    kind, texts = "", values.astype(str).fillna("")
    if values.dtype.kind in "iuf":
        kind, texts = ' class="number"', aligned_numbers(values.astype(float))
        if head == "p-value" or head.startswith("share"):
            written = pvalue if head == "p-value" else percent
            texts = values.map(written, na_action="ignore").fillna("")
    elif texts.str.len().max() <= 16:
        kind = ' class="short"'
    cells = [f'<td{kind} title="{escape(head)}">{escape(text)}</td>' for text in texts]
    return f"<th{kind}>{escape(head)}</th>", cells


def _show(html: str, frame: str = "{}") -> None:
    # The classes keep JupyterLab from reading $…$ in a name as mathematics.
    text = f'<div class="report tex2jax_ignore mathjax_ignore">{frame.format(html)}</div>'
    if html:
        display(HTML(text.encode(errors="replace").decode()))


def _has_all_letters(figure: Figure) -> bool:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    letters = {letter for text in figure.findobj(Text) for letter in text.get_text()}
    return all(font.get_char_index(ord(letter)) for letter in letters - {"\n"})


def _thumbnail(file: Path) -> bytes:
    picture = PIL.Image.fromarray(read_pixels(file, 3 * THUMBNAIL // 2, stretch=True))
    paper = PIL.Image.new("RGB", picture.size, "white")
    paper.paste(picture, mask=picture)
    content = BytesIO()
    paper.save(content, "jpeg", quality=80)
    return content.getvalue()
