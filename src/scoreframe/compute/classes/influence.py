"""Intervals and tests, by way of the binary machinery.

A metric varies as the mean of a term of its rows: the term itself, or each row's influence. That
mean is the binary `selection_rate` of rows that are all positive, and "called" by the term. So the
moments are that metric's, and only the value and the traits are the multiclass metric's own.
"""

from collections.abc import Mapping, Sequence
from typing import cast

import polars as pl

from scoreframe.compute import moments
from scoreframe.compute.classes.request import Measures
from scoreframe.compute.finish.estimates import estimates
from scoreframe.compute.moments import Mass
from scoreframe.compute.query import Evaluation
from scoreframe.compute.table import Table, aggregate, beside, summed
from scoreframe.compute.uncertainty import intervals, variance

SIDES = ("", "baseline_")


class _InMemory:
    """As much of an engine as moments need, for counts that have been fetched already."""

    lib = pl

    def flag(self, condition: pl.Expr) -> pl.Expr:
        return condition.cast(pl.Int8)

    def fetch(self, result: pl.LazyFrame) -> pl.DataFrame:
        return result.collect()


IN_MEMORY = cast("Table", _InMemory())


def sums_of_term(
    table: Table,
    items: pl.LazyFrame,
    keys: Sequence[str],
    mass: Mass,
    values: Sequence[pl.Expr],
    sampling: Evaluation,
) -> pl.DataFrame:
    """Each segment's weight `positives`, its sum `tp` of a term, and for an interval the moments.

    `values` are the term in each item and, in a paired test, the baseline's.
    """
    classes = moments.Classes(mass, Mass(*(part * 0.0 for part in mass)))
    terms = {"called": moments.factors(*([x, x] for x in values))}
    sums = {f"{side}tp": mass.w * x for side, x in zip(SIDES, values, strict=False)}
    sums["positives"] = mass.w
    if sampling.uncertain and sampling.is_clustered:
        return table.fetch(moments.over_clusters(table, items, keys, classes, terms, sums, {}))
    if sampling.uncertain:
        sums |= moments.of_items(classes, terms) | moments.sizes(classes, values[0])
    return table.fetch(aggregate(items, keys, summed(sums)))


def estimated(
    segments: pl.DataFrame,
    keys: Sequence[str],
    sums: Mapping[str, pl.DataFrame],
    measures: Measures,
    *,
    is_paired: bool = False,
) -> pl.DataFrame:
    """`segments` once for each metric of `sums`, with what `uncertainty` reads.

    `segments` have a column for each metric, and in a paired test one with the prefix `baseline_`.
    """
    sides, sampling = SIDES if is_paired else SIDES[:1], measures.sampling
    kept = [n for n in segments.columns if n.removeprefix("baseline_") not in measures.metrics]
    each = []
    for text, found in sums.items():
        metric = measures.metrics[text]
        lowest, highest = (pl.lit(end, pl.Float64) for end in metric.finite_bounds)
        own = {f"{side}value": pl.col(side + text) for side in sides} | {
            "metric": pl.lit(text),
            "direction": pl.lit(1 if metric.better == "higher" else -1),
            "among": pl.lit("all" if metric.is_proportion else None, pl.String),
            "margin": pl.lit(sampling.margins.get(text, 0.0)),
            "lowest": lowest,
            "highest": highest,
        }
        traits = segments.select(*kept, **{f"own_{name}": value for name, value in own.items()})
        each.append(beside(traits, found, keys))
    cells = {f"{side}fn": pl.col("positives") - pl.col(f"{side}tp") for side in sides}
    cells |= {side + cell: pl.lit(0.0) for side in sides for cell in ("fp", "tn")}
    # `min_class_size` is held against the whole segment.
    long = pl.concat(each, how="vertical_relaxed").with_columns(
        **cells, negatives=0.0, negative_size="size"
    )
    carried = [*kept, *(f"own_{name}" for name in own)]
    found = estimates(moments.with_freedom(long, sampling), carried, sampling, is_paired=is_paired)
    return found.drop(own).rename({f"own_{name}": name for name in own})


def with_ends(
    segments: pl.DataFrame,
    keys: Sequence[str],
    sums: Mapping[str, pl.DataFrame],
    measures: Measures,
) -> pl.DataFrame:
    """Add every metric's interval, which is null for those that are not in `sums`."""
    ends = dict.fromkeys(set(measures.columns) - set(measures.texts), pl.lit(None, pl.Float64))
    if sums:
        numbered = segments.with_row_index("position")
        found = intervals.INTERVAL(variance.OF_METRIC(estimated(numbered, keys, sums, measures)))
        for (text,), own in found.sort("position").partition_by("metric", as_dict=True).items():
            ends |= {f"{text}_{end}": pl.lit(own[end]) for end in ("low", "high")}
    return segments.with_columns(**ends)
