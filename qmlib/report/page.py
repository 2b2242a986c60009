"""An executed notebook as one HTML file, with no code, no scripts and nothing to load."""

from html import escape
from pathlib import Path

import mistune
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


def as_page(notebook: NotebookNode, title: str) -> str:
    """Keep each cell's pictures and HTML outputs, and the prose just above it.

    Prose above a cell that shows nothing is left out. That drops the notes on the code, and the
    sections that do not apply to the data.
    """
    parts, prose = [], ""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            prose = cell.source
            continue
        shown = [html for output in cell.outputs if (html := _as_html(output))]
        if shown:
            parts += [str(mistune.html(prose)), *shown]
        prose = ""
    return _PAGE.format(title=escape(title), style=_STYLE.read_text("utf-8"), body="\n".join(parts))


def _as_html(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "image/png" not in data:
        return str(data.get("text/html", ""))
    settings = output.metadata["image/png"]
    source = f"data:image/png;base64,{data['image/png'].strip()}"
    return f'<p><img src="{source}" width="{settings.width}" alt="{escape(settings.alt)}"></p>'
