"""From one row of sums per segment and model to `evaluate`'s columns."""

from collections.abc import Sequence

import polars as pl

from scoreframe.compute.query import Evaluation
from scoreframe.expr import formulas, intervals, variance
from scoreframe.metrics import catalog

_ROW_COUNTS = ("n", "n_positive", "n_missing")


def finish(sums: pl.DataFrame, keys: Sequence[str], evaluation: Evaluation) -> pl.DataFrame:
    """The four counts keep the type they arrive in: Int64, or Float64 sums of weights."""
    leading = [*map(pl.col, keys), pl.col("model"), pl.col(_ROW_COUNTS).cast(pl.Int64)]
    values = [formulas.value(metric) for metric in evaluation.metrics]
    if evaluation.confidence is None:
        return sums.select(*leading, *values)

    z = intervals.z_score(evaluation.confidence)
    variances = {
        f"{metric}_variance": variance.of_metric(metric, pl.col(metric))
        for metric in evaluation.metrics
        if catalog.METRICS[metric].interval
    }
    columns = [
        column
        for metric in evaluation.metrics
        for column in (pl.col(metric), *_interval_columns(metric, z, evaluation.min_class_size))
    ]
    return (
        sums.with_columns(as_floats(sums, keep=(*keys, "model", *_ROW_COUNTS, *catalog.COUNTS)))
        .with_columns(values)
        .with_columns(**variances)
        .select(*leading, *columns)
    )


def as_floats(sums: pl.DataFrame, keep: Sequence[str]) -> list[pl.Expr]:
    """Unweighted sums may be integers, whose squares would overflow."""
    return [
        pl.col(name).cast(pl.Float64)
        for name, dtype in sums.schema.items()
        if name not in keep and dtype != pl.Float64
    ]


def _interval_columns(metric: str, z: float, min_class_size: int) -> tuple[pl.Expr, ...]:
    if metric in catalog.COUNTS:
        return ()
    low = high = pl.lit(None, pl.Float64)
    if catalog.METRICS[metric].interval:
        low, high = intervals.ends(
            metric, pl.col(metric), pl.col(f"{metric}_variance"), z, min_class_size
        )
    return low.alias(f"{metric}_low"), high.alias(f"{metric}_high")
