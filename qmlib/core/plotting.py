"""The `plot` method of containers and results."""

from importlib import import_module
from typing import Any, ClassVar


class Plottable:
    """Gives `plot`, which calls the function of `qmlib.plots` that `_plot_function` names.

    The function is found only when called, so numerical code never loads Matplotlib.
    """

    _plot_function: ClassVar[str]

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the usual picture, and return its Axes. `qmlib.plots` describes the options."""
        return getattr(import_module("qmlib.plots"), self._plot_function)(self, *args, **options)
