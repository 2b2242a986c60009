from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np

from qmlib.plots.labels import label_points


def test_names_of_crowded_points_stay_apart_and_inside_the_axes():
    figure, ax = plt.subplots()
    ax.set(xlim=(0, 1), ylim=(0, 1))
    points = 0.99 - 0.05 * np.random.default_rng(0).random((5, 2))
    label_points(ax, points, [f"name {n}" for n in range(5)])
    boxes = [text.get_window_extent() for text in ax.texts if text.get_text()]
    plt.close(figure)
    assert len(boxes) == 5
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(box.x1 <= ax.bbox.x1 + 2 and box.y1 <= ax.bbox.y1 + 2 for box in boxes)
