"""Altair charts of the table functions' results. They need the `plot` extra.

Where a result has too many segments or classes to read, a chart shows some and says so.
"""

from typing import TYPE_CHECKING

import polars as pl

from scoreframe.display.charts import confusion as _confusion
from scoreframe.display.charts import curves, intervals
from scoreframe.display.charts.common import Spec
from scoreframe.errors import needing_extra

if TYPE_CHECKING:
    from altair import FacetChart, LayerChart

__all__ = ["calibration", "comparison", "confusion", "pr", "roc", "segments"]


def roc(result: pl.DataFrame) -> "LayerChart | FacetChart":
    """The result of `roc_curve`, over the diagonal of chance."""
    return _chart(curves.roc(result))


def pr(result: pl.DataFrame) -> "LayerChart | FacetChart":
    """The result of `pr_curve`, over a line at the share of positives."""
    return _chart(curves.pr(result))


def calibration(result: pl.DataFrame) -> "LayerChart | FacetChart":
    """The result of `calibration_curve`, over the diagonal of perfect calibration."""
    return _chart(curves.calibration(result))


def confusion(result: pl.DataFrame) -> "LayerChart | FacetChart":
    """The result of `confusion_matrix`, shaded by each cell's share of its actual class."""
    return _chart(_confusion.confusion(result))


def segments(result: pl.DataFrame, metric: str | None = None) -> "LayerChart | FacetChart":
    """One metric of `evaluate` with its intervals, weakest segment first. By default, ROC AUC."""
    return _chart(intervals.segments(result, metric))


def comparison(result: pl.DataFrame) -> "LayerChart | FacetChart":
    """The differences of `compare` with their intervals and verdicts, worst segment first."""
    return _chart(intervals.comparison(result))


def _chart(spec: Spec) -> "LayerChart | FacetChart":
    with needing_extra("plot"):
        import altair as alt

    return (alt.FacetChart if "facet" in spec else alt.LayerChart).from_dict(spec)
