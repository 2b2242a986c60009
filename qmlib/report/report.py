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
from qmlib.plots.densities import cluster_colours
from qmlib.plots.saving import render
from qmlib.plots.style import FAINT, use_style

THUMBNAIL = 96  # pixels a side, as shown


class Report:
    """Shows results, with every name kept as text. With a `folder`, it saves them there too."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = None if folder is None else Path(folder)
        self.files: list[str] = []
        use_style()
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `figure` deals with those

    def say(self, sentences: str | Iterable[str]) -> None:
        """Show a paragraph, or a list of points, unless it is empty."""
        if not isinstance(sentences, str):
            _show("".join(f"<li>{escape(sentence)}</li>" for sentence in sentences), "<ul>{}</ul>")
        else:
            _show(escape(sentences), "<p>{}</p>")

    def note(self, text: str) -> None:
        """Show small print."""
        _show(escape(text), '<p class="note">{}</p>')

    def list_files(self) -> None:
        self.note(
            f"Beside its report, qmlib analyze writes {', '.join(self.files)} and the figures. "
            "Open report.ipynb in JupyterLab to see the code and carry on."
        )

    def table(self, frame: pd.DataFrame, name: str | None = None, most: int = 40) -> None:
        """Show the first rows of a table, unless it is empty. With a `name`, save all of it."""
        if name:
            self.save(name, frame)
        if frame.empty:
            return
        top = frame.head(most).reset_index(allow_duplicates=True)
        head = "".join(f"<th>{escape(str(column))}</th>" for column in top.columns)
        rows = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in top.itertuples(False))
        _show(f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>")
        if len(frame) > len(top):
            rest = f" All are in {name}.csv." if name else ""
            self.note(f"These are the first {len(top)} of {len(frame):,} rows.{rest}")

    def save(self, name: str, frame: pd.DataFrame) -> None:
        """Write `name`.csv, with the index as its first columns."""
        self.files.append(f"{name}.csv")
        if self.folder is not None:
            text = write_csv(frame.reset_index(allow_duplicates=True))
            self._write(f"{name}.csv", str(text).encode(errors="replace"))

    def figure(self, name: str, figure: Figure) -> None:
        """Show and save a figure: a PNG or, if our font lacks its letters, an SVG.

        The SVG keeps its text as text, and the reader's browser finds the fonts.
        """
        kind = "png" if _has_all_letters(figure) else "svg"
        for text in figure.findobj(Text) if kind == "svg" else ():
            text.set_path_effects([])  # a halo would turn the letters into outlines
        with plt.rc_context({"svg.fonttype": "none"}):
            content = render(figure, kind)
        plt.close(figure)
        self._write(f"figures/{name}.{kind}", content)
        width, alt = round(100 * figure.get_figwidth()), name.replace("_", " ")
        if kind == "png":
            display(Image(content, width=width, alt=alt))
        else:
            _show(f'<img src="{_address("svg+xml", content)}" width="{width}" alt="{alt}">')

    def pictures(self, heading: str, captions: Mapping[Path, str], cluster: int = 0) -> None:
        """Show image files as thumbnails, beside a bar in the colour of their cluster."""
        cards = "".join(
            f'<figure style="display:inline-block;vertical-align:top;margin:4px 8px 4px 0;'
            f'width:{THUMBNAIL}px;font-size:10px;line-height:1.25;overflow-wrap:anywhere;white-space:pre-line">'
            f'<img src="{_address("jpeg", _thumbnail(file))}" alt="" '
            f'style="width:{THUMBNAIL}px;height:{THUMBNAIL}px;object-fit:contain">'
            f"<figcaption>{escape(caption).replace('/', '/<wbr>')}</figcaption></figure>"
            for file, caption in captions.items()
        )
        colour = cluster_colours([cluster - 1])[0] if cluster else FAINT
        bar = f"border-left:5px solid {colour};padding-left:12px;margin:10px 0"
        if cards:
            _show(f'<div style="{bar}"><div><b>{escape(heading)}</b></div>{cards}</div>')

    def _write(self, name: str, content: bytes) -> None:
        if self.folder is not None:
            write_whole(self.folder / name, content)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def number(value: float, digits: int = 3) -> str:
    """A number for reading: a few significant digits, but every digit before the point."""
    if not np.isfinite(value):
        return "" if np.isnan(value) else f"{value}"
    whole = 10 ** (digits - 1) <= abs(value) < 1e15
    return (f"{value:,.0f}" if whole else f"{value + 0.0:.{digits}g}").replace("-", "−")


def numbers(values: np.ndarray) -> list[str]:
    """Several numbers, with digits enough to show how they differ."""
    ratio = np.abs(values).max() / (np.ptp(values) or np.inf)
    digits = int(np.clip(2 + np.log10(max(ratio, 1)), 3, 15))
    return [number(value, digits) for value in values]


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f'<td class="number">{number(value)}</td>'
    return f"<td>{escape(str(value))}</td>"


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


def _address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
