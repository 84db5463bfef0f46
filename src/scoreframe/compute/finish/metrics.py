"""From a table of sums to `evaluate`'s columns."""

from collections.abc import Sequence

import polars as pl

from scoreframe.compute.finish.estimates import estimates, value
from scoreframe.compute.query import Evaluation
from scoreframe.compute.uncertainty import intervals, variance
from scoreframe.metrics.definition import CELLS


def finish(sums: pl.DataFrame, kept: Sequence[str], evaluation: Evaluation) -> pl.DataFrame:
    """The columns `kept`, then each metric, with its interval if there is a confidence."""
    columns: dict[str, pl.Expr | pl.Series] = {}
    ends = {}
    if evaluation.uncertain:
        found = with_intervals(sums, (), evaluation)
        ends = {
            text: found.slice(position * sums.height, sums.height)
            for position, text in enumerate(evaluation.uncertain)
        }
    for text in evaluation.metrics:
        columns[text] = value(text, evaluation)
        if evaluation.confidence is not None and text not in CELLS:
            for end in ("low", "high"):
                nothing = pl.lit(None, pl.Float64)
                columns[f"{text}_{end}"] = ends[text][end] if text in ends else nothing
    return sums.select(*kept, **columns)


def with_intervals(sums: pl.DataFrame, kept: Sequence[str], evaluation: Evaluation) -> pl.DataFrame:
    """A row for each metric that has an interval, with all that a test of two segments reads."""
    return intervals.INTERVAL(variance.OF_METRIC(estimates(sums, kept, evaluation)))
