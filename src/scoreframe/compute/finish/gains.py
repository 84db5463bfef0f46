"""From the sums in quantile bins to the gains curve."""

from collections.abc import Sequence

import polars as pl

from scoreframe.compute.finish.estimates import value

RATES = ("selection_rate", "recall", "precision", "lift")


def gains(bins: pl.DataFrame, curve: Sequence[str]) -> pl.DataFrame:
    """`curve` names the columns that tell one curve from another."""
    positives, negatives = pl.col("positives"), pl.col("negatives")
    cells = {
        "tp": positives.cum_sum(),
        "fp": negatives.cum_sum(),
        "fn": positives.shift(-1, fill_value=0).cum_sum(reverse=True),
        "tn": negatives.shift(-1, fill_value=0).cum_sum(reverse=True),
    }
    return (
        bins.sort("threshold", descending=True)
        .with_columns(running.over(curve).alias(cell) for cell, running in cells.items())
        .with_columns(value(name).alias(name) for name in RATES)
        .with_columns(positive_rate=positives / (positives + negatives))
    )
