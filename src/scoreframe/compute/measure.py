"""From rows to a table of sums, by way of each family that the metrics need, and no other.

A table of sums has a row per segment and model. Besides the keys, `model` and the counts of rows,
it has, as far as the metrics read them:

- `positives` and `negatives`, the four cells, and `<term>_positive_sum` and `<term>_negative_sum`;
- each of `Evaluation.reductions`;
- for intervals, the moments of `compute.moments`, its sizes and `cluster_degrees_of_freedom`.

In a paired test, the baseline's sums have the prefix `baseline_`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import polars as pl

from scoreframe.compute import additive, binned, delong, moments, ranked
from scoreframe.compute.query import Evaluation, Grouping, Query
from scoreframe.compute.rows import PREDICTION, Rows, stacks
from scoreframe.compute.table import (
    ByClass,
    Needs,
    Table,
    aggregate,
    beside,
    in_each_grouping,
    rolled_up,
    stack_size,
)
from scoreframe.metrics.formula import Formula


def measure(
    table: Table, query: Query, evaluation: Evaluation, groupings: Sequence[Grouping]
) -> pl.DataFrame:
    """The sums of every grouping, whose position is in `grouping`. A key it lacks is null."""
    parts = []
    for stack in stacks(table, query, evaluation.reads):
        for rows, keys, sums in _grouped(stack, additive.sums(stack, evaluation), groupings):
            for more in _other_families(rows, keys, sums["n"], evaluation):
                sums = beside(sums, more, keys)
            parts.append(rows.named(sums))
    return moments.with_degrees_of_freedom(pl.concat(parts, how="diagonal_relaxed"), evaluation)


def _grouped(
    rows: Rows, finest: pl.DataFrame, groupings: Sequence[Grouping]
) -> Iterator[tuple[Rows, Grouping, pl.DataFrame]]:
    """Rows, keys and additive sums. Where rows are few, groupings are stacked as models are."""
    height = int((finest["n"] + finest["n_missing"]).sum())
    size = stack_size(height) if height and rows.table.lib is pl else 1
    for start in range(0, len(groupings), size):
        if len(some := dict(enumerate(groupings[start : start + size], start))) == 1:
            keys = rows.by(some[start])
            sums = finest if keys == rows.keys else rolled_up(finest, rows.keys, keys)
            yield rows, keys, rows.complete(sums, keys).with_columns(grouping=start)
        else:
            keys, own = ("grouping", *rows.keys), rows.query.keys
            sums = rolled_up(in_each_grouping(finest.lazy(), own, some).collect(), keys, keys)
            yield replace(rows, frame=in_each_grouping(rows.frame, own, some)), keys, sums


def _other_families(
    rows: Rows, keys: Grouping, sizes: pl.Series, evaluation: Evaluation
) -> list[pl.DataFrame]:
    found = [
        binned.calibration_gap(rows, keys, int(bins.number()), name)
        for bins, name in evaluation.reductions.items()
        if isinstance(bins, Formula)
    ]
    is_paired = rows.query.baseline and evaluation.needs("ranking")
    if is_paired and delong.applies(rows, sizes, evaluation):
        found.append(delong.sums(rows, keys, evaluation))
    elif is_paired or evaluation.is_clustered:
        found += _row_by_row(rows, keys, sizes, evaluation)
    elif evaluation.needs("ranking"):
        sweep = rows.table.sweep(rows.scored, keys, rows.column(PREDICTION), Needs(sizes))
        found.append(ranked.of_runs(sweep, rows.table.lib, evaluation))
    return found


def _row_by_row(
    rows: Rows, keys: Grouping, sizes: pl.Series, evaluation: Evaluation
) -> Iterator[pl.DataFrame]:
    """Pairs and clusters cut across the runs of a sweep, so each row gets its run's terms."""
    table, lib, placed = rows.table, rows.table.lib, rows.scored
    sides: dict[str, ByClass] = {}
    for side, column in rows.sides.items() if evaluation.needs("ranking") else ():
        sweep = table.sweep(placed, keys, rows.column(column), Needs(sizes, rows=True))
        runs, moved = ranked.with_terms(sweep, lib, evaluation), ranked.columns(evaluation)
        if lib is pl:  # which can hold the runs, and so move to the rows only what moments read
            reduced = ranked.reduced_columns(evaluation)
            read = {*sweep.keys, "positive", *chain(*moved.values())}
            runs = runs.select(*read).collect(engine="in-memory").lazy()
            yield ranked.summed_runs(sweep, runs, lib, evaluation, {side: reduced})
            moved = {name: pair for name, pair in moved.items() if name not in reduced}
        if own := {f"{side}own_{name}": pair for name, pair in moved.items()}:
            placed = sweep.spread(runs, own, placed)
        sides[side] = {name: (new, new) for name, new in zip(moved, own, strict=True)}
    classes = rows.class_weights(evaluation)
    parts = ranked.parts(lib, classes, evaluation, sides)
    if evaluation.is_clustered:
        staged = additive.with_terms(rows, placed, evaluation)
        terms = parts.terms | additive.factors(rows, evaluation)
        yield table.fetch(
            moments.over_clusters(lib, staged, keys, classes, terms, parts.sums, parts.highest)
        )
    else:
        yield table.fetch(aggregate(placed, keys, parts.aggregates(classes)))
