"""The picture behind `AutoClustering.plot()`."""

from typing import Any

from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from qmlib.plots.factors import object_map
from qmlib.plots.panels import one_panel, styled
from qmlib.plots.style import INK


@styled()
def plot_clusters(model: Any, ax: Axes | None = None) -> Axes:
    """The objects on the first two components, coloured by cluster, with outliers ringed."""
    check_is_fitted(model)
    ax, count = one_panel(ax, height=4.6), model.n_clusters_
    object_map(ax, model.scores_, model.score_shares_, model.labels_ if count > 1 else None)
    x, y = model.scores_.to_numpy()[model.outliers_].T
    ax.scatter(x, y, 70, facecolors="none", edgecolors=INK, linewidths=0.7)
    title = f"{count} {model.kind_} explain {model.explained_:.0%}" if count > 1 else "One cluster"
    ax.set_title(title + "; outliers are ringed" * bool(model.outliers_.any()))
    return ax
