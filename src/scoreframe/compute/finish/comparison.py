"""From one row of paired sums per segment and candidate to `compare`'s rows."""

from collections.abc import Sequence

import polars as pl

from scoreframe.compute.finish.metrics import as_floats
from scoreframe.compute.query import Evaluation
from scoreframe.expr import formulas, intervals, variance
from scoreframe.metrics import catalog

_ROW_COUNTS = ("n", "n_positive", "n_missing", "n_missing_candidate")


def finish(sums: pl.DataFrame, keys: Sequence[str], evaluation: Evaluation) -> pl.DataFrame:
    """`sums` holds one grouping, whose segments are the family that q-values adjust for."""
    floats = sums.with_columns(as_floats(sums, keep=(*keys, "model", *_ROW_COUNTS))).lazy()
    tests = [_test(floats, keys, metric, evaluation) for metric in evaluation.metrics]
    return pl.concat(tests).collect()


def _test(
    sums: pl.LazyFrame, keys: Sequence[str], metric: str, evaluation: Evaluation
) -> pl.LazyFrame:
    confidence, margin = evaluation.confidence, evaluation.margins[metric]
    assert confidence is not None
    difference, error = pl.col("difference"), pl.col("error")
    identical = (error == 0) & (difference.abs() <= 1e-12)
    testable = intervals.has_enough_rows(evaluation.min_class_size) & ((error > 0) | identical)
    reach = pl.when(testable).then(intervals.z_score(confidence) * error)
    p_value = pl.when(identical).then(1.0).otherwise(intervals.p_value(difference, error, margin))
    return (
        sums.with_columns(
            baseline_value=formulas.value(metric, variance.sums_of("baseline")),
            candidate_value=formulas.value(metric, variance.sums_of("candidate")),
        )
        .with_columns(difference=pl.col("candidate_value") - pl.col("baseline_value"))
        .with_columns(error=variance.of_difference(metric, difference).sqrt())
        .with_columns(difference=pl.when(identical).then(0.0).otherwise(difference))
        .select(
            *keys,
            "model",
            pl.lit(metric).alias("metric"),
            pl.col(_ROW_COUNTS).cast(pl.Int64),
            "baseline_value",
            "candidate_value",
            "difference",
            low=difference - reach,
            high=difference + reach,
            p_value=pl.when(testable).then(p_value),
        )
        .sort("p_value", descending=True, nulls_last=True)
        .with_columns(q_value=_benjamini_hochberg(pl.col("p_value")).over("model"))
        .with_columns(verdict=_verdict(metric, confidence, margin))
    )


def _benjamini_hochberg(descending: pl.Expr) -> pl.Expr:
    """q-values of p-values sorted from the largest. Nulls are not tests, and stay null."""
    rank = descending.cum_count(reverse=True)
    return (descending * (descending.count() / rank)).cum_min()


def _verdict(metric: str, confidence: float, margin: float) -> pl.Expr:
    difference = pl.col("difference")
    improved = difference > 0 if catalog.METRICS[metric].better == "higher" else difference < 0
    return (
        pl.when(pl.col("q_value").is_null())
        .then(pl.lit("untested"))
        .when(pl.col("q_value") < 1 - confidence)
        .then(pl.when(improved).then(pl.lit("better")).otherwise(pl.lit("worse")))
        .when(pl.col("low") >= -margin, pl.col("high") <= margin)
        .then(pl.lit("equivalent"))
        .otherwise(pl.lit("unclear"))
    )
