"""An executed notebook as one HTML file, with no code, no scripts and nothing to load."""

from base64 import b64decode, b64encode
from collections.abc import Iterator
from html import escape
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import mistune
import PIL.Image

if TYPE_CHECKING:  # slow to import, and a running report needs only `image_tag`
    from nbformat import NotebookNode

_STYLE = Path(__file__).with_name("report.css")
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<h1>{title}</h1>
{body}
</body>
</html>
"""


def as_page(notebook: "NotebookNode", title: str) -> str:
    """Keep each cell's pictures and HTML outputs, and the prose just above it.

    Prose above a cell that shows nothing is left out. That drops the notes on the code, and the
    sections that do not apply to the data. The cell tagged "findings" comes first.
    """
    sections: list[str] = []
    prose = ""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            prose = cell.source
            continue
        if shown := "\n".join(filter(None, map(_as_html, cell.outputs))):
            first = "findings" in cell.metadata.get("tags", ())
            shown = f'<div class="findings">{shown}</div>' if first else shown
            sections.insert(0 if first else len(sections), f"{mistune.html(prose)}{shown}")
        prose = ""
    body = "\n".join(sections)
    return _PAGE.format(title=escape(title), style=_STYLE.read_text("utf-8"), body=body)


def image_tag(kind: str, content: bytes, width: float, alt: str) -> str:
    """An image that holds its own data. It shrinks only as far as its text stays legible."""
    source = f"data:image/{kind};base64,{b64encode(content).decode()}"
    size = f'width="{width:.0f}" style="min-width:{0.75 * width:.0f}px"'
    return f'<img src="{source}" {size} alt="{escape(alt)}">'


def _as_html(output: "NotebookNode") -> str:
    data = output.get("data", {})
    if "image/png" not in data:
        return str(data.get("text/html", ""))
    images = _tiles(b64decode(data["image/png"]), output.metadata["image/png"])
    return f'<div class="figure">{"".join(images)}</div>'


def _tiles(png: bytes, settings: "NotebookNode") -> Iterator[str]:
    """Cut a figure into its panels, which then flow to suit the width of the page."""
    whole = PIL.Image.open(BytesIO(png))
    for box in settings.tiles:
        tile, content = whole.crop(box).convert("RGB"), BytesIO()
        tile.save(content, "png", compress_level=2)
        width = settings.width * tile.width / whole.width
        yield image_tag("png", content.getvalue(), width, settings.alt)
