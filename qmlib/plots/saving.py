"""Figures as the bytes of a file."""

from io import BytesIO

from matplotlib.figure import Figure

# Without dates and version numbers, a rerun writes the same bytes.
_NO_METADATA: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "pdf": {"Creator": None, "Producer": None, "CreationDate": None},
    "svg": {"Creator": None, "Date": None},
}
FORMATS = tuple(_NO_METADATA)


def render(figure: Figure, figure_format: str) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format=figure_format, metadata=_NO_METADATA[figure_format])
    return buffer.getvalue()
