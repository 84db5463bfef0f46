"""Sums by bins of scores: calibration, its error, and gains."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from scoreframe.compute import additive, checks, levels, moments
from scoreframe.compute.finish import metrics
from scoreframe.compute.query import Binning, Evaluation, Query, Reads, Sampling
from scoreframe.compute.rows import PREDICTION, Rows, stacks
from scoreframe.compute.table import (
    Needs,
    Sweep,
    Table,
    Terms,
    aggregate,
    per_segment,
    ratio,
    rolled_up,
    summed,
)
from scoreframe.metrics import row_terms

Edges = tuple[float, ...]  # rising, from 0 to 1


def checked_sums(rows: Rows, bins: Terms, terms: Terms) -> tuple[pl.DataFrame, pl.DataFrame]:
    """From one scan that checks the rows too: each segment's counts, and its sums by these bins."""
    flag, used = rows.table.flag, rows.used
    guards = checks.of_binary(rows)
    counts = {"n": used, "n_positive": used & rows.is_positive(), "n_missing": ~used}
    if len(rows.query.models) > 1:
        counts["n_unpredicted"] = rows.is_unpredicted
    finer = replace(
        rows,
        query=replace(rows.query, roles={**rows.query.roles, **dict.fromkeys(bins, "key")}),
        frame=rows.frame.with_columns(**bins),
    )
    flags = {name: flag(condition) for name, condition in counts.items()}
    sums = checks.checked_sums(finer, finer.frame, {**flags, **terms}, guards)
    segments = rolled_up(sums.select(*rows.keys, *counts), rows.keys, rows.keys)
    return rows.complete(segments, rows.keys), sums.filter(pl.col("n") > 0)


def used_weights(rows: Rows, sampling: Sampling) -> moments.ClassWeights:
    """Of every row. A skipped one, whose weight nothing checks, adds nothing."""
    table, used, truth = rows.table, rows.used, rows.is_positive()
    weight = None if rows.weight is None else table.lib.when(used).then(rows.weight)
    flags = table.flag(used & truth), table.flag(used & ~truth)
    return moments.ClassWeights.of_rows(flags, weight, sampling)


def calibration_gap(rows: Rows, keys: Sequence[str], bins: int, name: str) -> pl.DataFrame:
    """By segment, the sum over uniform bins of |sum(score - label)|."""
    table, lib = rows.table, rows.table.lib
    gap = table.probability(rows.column(PREDICTION)) - lib.col("is_positive")
    weighted = gap * lib.col("weight") if rows.query.is_weighted else gap
    by_bin = aggregate(_in_uniform_bins(rows, bins), (*keys, "bin"), {name: weighted.sum()})
    return table.fetch(aggregate(by_bin, keys, {name: lib.col(name).abs().sum()}))


def calibration_curve(
    table: Table, query: Query, binning: Binning | Edges, evaluation: Evaluation
) -> pl.DataFrame:
    """`evaluation` is of `positive_rate`, and says which interval it gets."""
    reads = Reads(probabilities=True, frequencies=evaluation.is_frequency, again=True)
    each = (
        rows.named(_calibration(rows, binning, evaluation)) for rows in stacks(table, query, reads)
    )
    return pl.concat(each, how="diagonal")


def quantile_bins(table: Table, query: Query, bins: int) -> pl.DataFrame:
    """Each bin's lowest score as `threshold`, with `n`, `positives` and `negatives`."""

    def binned(rows: Rows) -> pl.DataFrame:
        needs = Needs(additive.sums(rows)["n"], every_score=True)
        return _quantile_sums(*_in_quantile_bins(rows, needs, bins), table.lib).select(
            *rows.keys,
            pl.col("n").cast(pl.Int64),
            pl.col("positives", "negatives").cast(pl.Float64),
            threshold=pl.col("lowest").cast(query.threshold_dtype),
        )

    each = (
        rows.named(binned(rows)) for rows in stacks(table, query, Reads(scores=True, again=True))
    )
    return pl.concat(each, how="diagonal")


def _calibration(rows: Rows, binning: Binning | Edges, evaluation: Evaluation) -> pl.DataFrame:
    keys, lib = rows.keys, rows.table.lib
    needs = Needs(additive.sums(rows)["n"], every_score=True)
    if isinstance(binning, tuple):
        score = rows.column(PREDICTION).values.cast(lib.Float64)
        place = levels.edges_passed(lib, score, binning[1:], strictly=True)
        found = _row_sums(rows, rows.scored.with_columns(bin=place), evaluation).sort("bin")
        low, high = (pl.lit(pl.Series(binning)).gather(pl.col("bin") + step) for step in (0, 1))
    elif binning.strategy == "uniform":
        bins = binning.bins
        found = _row_sums(rows, _in_uniform_bins(rows, bins), evaluation).sort("bin")
        low, high = (row_terms.bin_edge(pl.col("bin") + step, bins) for step in (0, 1))
    else:
        needs = needs._replace(rows=bool(evaluation.uncertain) or evaluation.is_clustered)
        sweep, runs = _in_quantile_bins(rows, needs, binning.bins)
        if needs.rows:
            binned = sweep.spread(runs, {"bin": ("bin", "bin")}, rows.scored)
            found = _row_sums(rows, binned, evaluation).sort("bin")
        else:
            found = _quantile_sums(sweep, runs, lib).sort("bin")
        high = pl.col("highest")
        low = per_segment(high.shift(), keys).fill_null(pl.col("lowest"))
    # Calling every row positive makes the share of positives a metric of the four cells.
    sums = moments.with_degrees_of_freedom(found, evaluation).with_columns(
        pl.col("n").cast(pl.Int64),
        bin_low=low.cast(pl.Float64),
        bin_high=high.cast(pl.Float64),
        mean_score=pl.col("score_sum") / (pl.col("positives") + pl.col("negatives")),
        tp="positives",
        fp="negatives",
        fn=0,
        tn=0,
    )
    kept = [*keys, "bin_low", "bin_high", "n", *evaluation.cluster_count, "mean_score"]
    return metrics.finish(sums, kept, evaluation)


def _in_uniform_bins(rows: Rows, bins: int) -> pl.LazyFrame:
    score = rows.column(PREDICTION).values.cast(rows.table.lib.Float64)
    return rows.scored.with_columns(bin=row_terms.uniform_bin(score, bins, rows.table.flag))


def _in_quantile_bins(rows: Rows, needs: Needs, bins: int) -> tuple[Sweep, pl.LazyFrame]:
    """Runs in bins of equal weight. Without weights these are scikit-learn's bins."""
    lib = rows.table.lib
    sweep = rows.table.sweep(rows.scored, rows.keys, rows.column(PREDICTION), needs)
    runs = sweep.accumulate(sweep.runs, {"reached": lib.col("positive") + lib.col("negative")})
    runs = sweep.with_highest(runs, {"minus_lightest": lib.col("lightest") * -1})
    whole = lib.col("reached_total")
    quantile = ratio(lib, whole - lib.col("reached"), whole + lib.col("minus_lightest"))
    index = ((quantile.fill_null(0.0) * bins - 1e-9).ceil() - 1).clip(0, bins - 1)
    return sweep, runs.with_columns(bin=index)


def _quantile_sums(sweep: Sweep, runs: pl.LazyFrame, lib: Any) -> pl.DataFrame:
    positive, negative, score = map(lib.col, ("positive", "negative", "threshold"))
    score_sum = (positive + negative) * score.cast(lib.Float64)
    sums = {"n": lib.col("n"), "positives": positive, "negatives": negative, "score_sum": score_sum}
    ends = {"lowest": score.min(), "highest": score.max()}
    return sweep.fetch(aggregate(runs, (*sweep.keys, "bin"), summed(sums) | ends))


def _row_sums(rows: Rows, binned: pl.LazyFrame, evaluation: Evaluation) -> pl.DataFrame:
    table, lib, keys = rows.table, rows.table.lib, (*rows.keys, "bin")
    score, one = rows.column(PREDICTION).values.cast(lib.Float64), lib.col("is_positive").clip(1, 1)
    classes = rows.class_weights(evaluation)
    positive, negative = classes.positive.w, classes.negative.w
    sums = {"rows": one, "positives": positive, "negatives": negative}
    sums["score_sum"] = (positive + negative) * score
    highest = {"highest": score, "minus_lowest": score * -1}
    terms = {"called": moments.factors([one, one])}
    if evaluation.is_clustered:
        found = moments.over_clusters(lib, binned, keys, classes, terms, sums, highest)
    else:
        if evaluation.uncertain:
            sums |= moments.of_items(classes, terms) | moments.sizes(classes, one)
        found = aggregate(binned, keys, summed(sums) | {n: x.max() for n, x in highest.items()})
    return table.fetch(found).with_columns(n="rows", lowest=-pl.col("minus_lowest"))
