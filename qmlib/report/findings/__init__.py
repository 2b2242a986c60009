"""What a report says. The sentences are plain text, and hold the user's names as they are."""

from qmlib.report.findings.clusters import on_agreement, on_clusters
from qmlib.report.findings.groups import (
    on_assigned,
    on_attributes,
    on_classifier,
    on_contrasts,
    on_groups,
)
from qmlib.report.findings.objects import (
    differ,
    on_link,
    on_map,
    on_outliers,
    on_range,
    on_sampling,
)
from qmlib.report.findings.prediction import on_prediction, on_predictors, predicts
from qmlib.report.findings.reading import on_dates, on_drawing, on_files, on_reading

__all__ = [
    "differ",
    "on_agreement",
    "on_assigned",
    "on_attributes",
    "on_classifier",
    "on_clusters",
    "on_contrasts",
    "on_dates",
    "on_drawing",
    "on_files",
    "on_groups",
    "on_link",
    "on_map",
    "on_outliers",
    "on_prediction",
    "on_predictors",
    "on_range",
    "on_reading",
    "on_sampling",
    "predicts",
]
