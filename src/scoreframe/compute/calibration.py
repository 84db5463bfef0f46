"""`calibration_curve`: the mean score and the share of positives in each bin of scores."""

from typing import Any

import polars as pl

from scoreframe.compute.metrics import additive_sums
from scoreframe.compute.query import Binning, Evaluation, Query
from scoreframe.compute.rows import Rows
from scoreframe.compute.table import Table, aggregate, ratio, summed


def calibration_curve(table: Table, query: Query, binning: Binning) -> pl.DataFrame:
    rows = Rows(table, query, is_read_again=True)
    additive_sums(rows, Evaluation(("brier",)))  # for its checks
    bins = _uniform if binning.strategy == "uniform" else _quantile
    return pl.concat(
        bins(rows, model, binning.bins).select(
            *query.keys,
            pl.lit(model).alias("model"),
            pl.col("bin_low", "bin_high").cast(pl.Float64),
            pl.col("n").cast(pl.Int64),
            mean_score=pl.col("score_sum") / pl.col("mass"),
            positive_rate=pl.col("positive") / pl.col("mass"),
        )
        for model in query.models
    )


def _sums(n: pl.Expr, positive: pl.Expr, mass: pl.Expr, score: pl.Expr) -> dict[str, pl.Expr]:
    return summed({"n": n, "positive": positive, "mass": mass, "score_sum": mass * score})


def _uniform(rows: Rows, model: str, bins: int) -> pl.DataFrame:
    table, lib = rows.table, rows.table.lib
    score = rows.column(model).values.cast(lib.Float64)
    # The product can round across an edge, so the edge nearest to it decides.
    edge = (score * bins + 0.5).floor()
    index = (edge - table.flag(score <= _edge(edge, bins))).clip(0, bins - 1)
    one = lib.col("is_positive").clip(1, 1)
    mass = lib.col("weight") if rows.query.is_weighted else one
    sums = _sums(one, lib.col("is_positive") * mass, mass, score)
    binned = rows.scored(model).with_columns(bin=index)
    return (
        table.fetch(aggregate(binned, (*rows.query.keys, "bin"), sums))
        .sort("bin")
        .with_columns(bin_low=_edge(pl.col("bin"), bins), bin_high=_edge(pl.col("bin") + 1, bins))
    )


def _edge(index: pl.Expr, bins: int) -> pl.Expr:
    # Polars divides by a constant as a product with its inverse, and 3 * 0.1 is not 0.3.
    return index / (index * 0.0 + bins)


def _quantile(rows: Rows, model: str, bins: int) -> pl.DataFrame:
    """Equal shares of the weight. Without weights these are scikit-learn's bins."""
    lib, keys = rows.table.lib, rows.query.keys
    sweep = rows.table.sweep(rows.scored(model), keys, rows.column(model))
    mass, score = lib.col("positive") + lib.col("negative"), lib.col("threshold").cast(lib.Float64)
    runs = sweep.accumulate(sweep.runs, {"above": mass})
    runs = sweep.with_highest(runs, "minus_lightest", lib.col("lightest") * -1)
    runs = runs.with_columns(bin=_quantile_bin(lib, bins))
    sums = _sums(lib.col("n"), lib.col("positive"), mass, score)
    ends = {"lowest": score.min(), "bin_high": score.max()}
    found = sweep.fetch(aggregate(runs, (*sweep.keys, "bin"), sums | ends)).sort("bin")
    previous = pl.col("bin_high").shift()
    return found.with_columns(
        bin_low=(previous.over(keys) if keys else previous).fill_null(pl.col("lowest"))
    )


def _quantile_bin(lib: Any, bins: int) -> pl.Expr:
    whole = lib.col("above_total")
    span = whole + lib.col("minus_lightest")
    quantile = ratio(lib, whole - lib.col("above"), span).fill_null(0.0)
    return ((quantile * bins - 1e-9).ceil() - 1).clip(0, bins - 1)
