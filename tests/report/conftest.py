import html
import re
from types import SimpleNamespace

import matplotlib.pyplot as plt
import nbformat
import pytest

from qmlib.core.plotting import Plottable
from qmlib.report import Report, report
from qmlib.workbook.analyze import TABLE_TEMPLATE


@pytest.fixture(scope="session")
def analysed(tmp_path_factory):
    """Run the template on a DataFrame in this process. Its pictures are never saved."""

    def run(frame, draw=True, **settings):
        folder, shown, names = tmp_path_factory.mktemp("report"), [], {}
        frame.to_csv(folder / "input.csv", index=False)
        own = {"path": folder / "input.csv", "report_dir": folder, "by": None, "response": None}
        with pytest.MonkeyPatch.context() as patch, plt.rc_context():
            patch.setattr(report, "display", lambda output: shown.append(output.data))
            patch.setattr(Report, "figure", lambda *_: plt.close("all"))
            if not draw:
                patch.setattr(Plottable, "plot", lambda *_, **__: None)
            for cell in nbformat.read(TABLE_TEMPLATE, 4).cells:
                if cell.cell_type == "code":
                    exec(cell.source, names)
                    if cell.metadata.get("tags") == ["parameters"]:
                        names |= own | settings
        text = html.unescape(re.sub("<.*?>", " ", "".join(shown)))
        return SimpleNamespace(text=text, findings=names["report"].findings, folder=folder)

    return run
