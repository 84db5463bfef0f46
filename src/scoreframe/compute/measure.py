"""From rows to a table of sums, by way of each family that the metrics need, and no other.

A table of sums has a row per segment and model. Besides the keys, `model` and the counts of rows,
it has, as far as the metrics read them:

- `positives` and `negatives`, the four cells, and `<term>_positive_sum` and `<term>_negative_sum`;
- each of `Evaluation.reductions`;
- for intervals, the moments of `compute.moments`, its sizes and `cluster_freedom`.

In a paired test, the baseline's sums have the prefix `baseline_`.
"""

from collections.abc import Sequence

import polars as pl

from scoreframe.compute import additive, binned, moments, ranked
from scoreframe.compute.query import Evaluation, Grouping, Query, Subject
from scoreframe.compute.rows import Rows
from scoreframe.compute.table import Needs, Table, aggregate, beside, rolled_up
from scoreframe.metrics.formula import Formula


def measure(
    table: Table,
    query: Query,
    evaluation: Evaluation,
    groupings: Sequence[Grouping],
    subjects: Sequence[Subject],
) -> pl.DataFrame:
    """The sums of every grouping, whose position is in `grouping`. A key it lacks is null."""
    rows = Rows(table, query, is_read_again=bool(evaluation.reductions) or evaluation.is_clustered)
    parts = []
    for subject, finest in zip(subjects, additive.sums(rows, evaluation, subjects), strict=True):
        for position, keys in enumerate(groupings):
            sums = finest if keys == query.keys else rolled_up(finest, query.keys, keys)
            for more in _other_families(rows, keys, sums["n"], subject, evaluation):
                sums = beside(sums, more, keys)
            parts.append(sums.with_columns(grouping=position, model=pl.lit(subject.model)))
    sums = pl.concat(parts, how="diagonal_relaxed") if len(parts) > 1 else parts[0]
    return moments.with_freedom(sums, evaluation)


def _other_families(
    rows: Rows, keys: Grouping, sizes: pl.Series, subject: Subject, evaluation: Evaluation
) -> list[pl.DataFrame]:
    found = [
        binned.calibration_gap(rows, keys, subject.model, int(bins.number()), name)
        for bins, name in evaluation.reductions.items()
        if isinstance(bins, Formula)
    ]
    if evaluation.is_clustered or (subject.baseline and evaluation.needs("ranking")):
        found.append(_row_by_row(rows, keys, sizes, subject, evaluation))
    elif evaluation.needs("ranking"):
        score = rows.column(subject.model)
        sweep = rows.table.sweep(rows.scored(subject.model), keys, score, Needs(sizes))
        found.append(ranked.of_runs(sweep, rows.table.lib, evaluation))
    return found


def _row_by_row(
    rows: Rows, keys: Grouping, sizes: pl.Series, subject: Subject, evaluation: Evaluation
) -> pl.DataFrame:
    """Pairs and clusters cut across the runs of a sweep, so each row gets its run's terms."""
    table, lib = rows.table, rows.table.lib
    placed = rows.scored(*subject.columns)
    sides = {side: f"{model}_" for side, model in subject.sides.items()}
    for model in subject.columns if evaluation.needs("ranking") else ():
        sweep = table.sweep(placed, keys, rows.column(model), Needs(sizes, rows=True))
        names = {name: f"{model}_{name}" for name in ranked.columns(evaluation)}
        placed = sweep.spread(ranked.with_terms(sweep, lib, evaluation), names, placed)
    classes = rows.classes_of_scored(evaluation)
    parts = ranked.parts(lib, classes, evaluation, sides)
    if not evaluation.is_clustered:
        return table.fetch(aggregate(placed, keys, parts.aggregates(classes)))
    staged = additive.with_terms(rows, placed, evaluation, [subject])
    terms = parts.terms | additive.factors(lib, subject, evaluation)
    return table.fetch(
        moments.over_clusters(table, staged, keys, classes, terms, parts.sums, parts.highest)
    )
