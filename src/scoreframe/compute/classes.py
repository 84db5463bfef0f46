"""The confusion matrix and the classification report, from counts of (actual, predicted) pairs."""

import polars as pl

from scoreframe import errors
from scoreframe.compute.finish import classes as finish
from scoreframe.compute.query import MAX_CELLS, Classes, Query
from scoreframe.compute.rows import Guard, Rows
from scoreframe.compute.table import Table, aggregate


def confusion_matrix(table: Table, query: Query, classes: Classes) -> pl.DataFrame:
    rows = Rows(table, query, is_read_again=len(query.models) > 1)
    held = {model: table.hold(_pair_counts(rows, model)) for model in query.models}
    for pairs in held.values():
        _refuse_absurd_matrix(table, query, pairs)
    pairs_of_all = _fetched(rows, held, classes)
    return finish.confusion_matrix(pairs_of_all, (*query.keys, "model"), classes)


def classification_report(table: Table, query: Query, classes: Classes) -> pl.DataFrame:
    rows = Rows(table, query, is_read_again=len(query.models) > 1)
    return finish.classification_report(pair_counts(rows, classes), (*query.keys, "model"), classes)


def pair_counts(rows: Rows, classes: Classes) -> pl.DataFrame:
    """`actual, predicted, count, n` by keys and model. Skipped rows have null classes."""
    return _fetched(
        rows, {model: _pair_counts(rows, model) for model in rows.query.models}, classes
    )


def _pair_counts(rows: Rows, model: str) -> pl.LazyFrame:
    lib, used = rows.table.lib, rows.used(model)
    staged = rows.frame.with_columns(
        actual=lib.when(used).then(lib.col("label")), predicted=lib.when(used).then(lib.col(model))
    )
    count = lib.len() if rows.weight is None else rows.weight.sum()
    sums = {"count": count, "n": lib.len()} | rows.alarm(_weight_guards(rows, model))
    return aggregate(staged, (*rows.query.keys, "actual", "predicted"), sums)


def _weight_guards(rows: Rows, model: str) -> list[Guard]:
    return [(check, rows.used(model)) for check in rows.weight_checks()]


def _refuse_absurd_matrix(table: Table, query: Query, pairs: pl.LazyFrame) -> None:
    """Before the pairs are fetched, since an id column makes as many of them as there are rows."""
    size = {"size": table.lib.len()}
    for side in ("actual", "predicted"):
        found = aggregate(pairs.filter(~table.lib.col(side).is_null()), (*query.keys, side), size)
        sizes = table.fetch(aggregate(found, query.keys, size))["size"].cast(pl.Float64)
        if (cells := (sizes**2).sum()) > MAX_CELLS:
            raise errors.InputError(errors.TOO_MANY_CELLS.format(cells=int(cells), limit=MAX_CELLS))


def _fetched(rows: Rows, counts: dict[str, pl.LazyFrame], classes: Classes) -> pl.DataFrame:
    query, parts = rows.query, []
    rows.warn_if_uneven([[model] for model in counts])
    for model, lazy in counts.items():
        pairs = rows.table.fetch(lazy)
        rows.raise_if_alarmed(pairs, _weight_guards(rows, model))
        if pairs.is_empty() and not query.keys:  # an empty table is one segment
            pairs = pairs.clear(1).with_columns(pl.col("n").fill_null(0))
        parts.append(
            pairs.select(
                *query.keys,
                pl.lit(model).alias("model"),
                finish.as_classes(pairs["actual"], query.title("label"), classes),
                finish.as_classes(pairs["predicted"], query.title(model), classes),
                pl.col("count").cast(pl.Float64 if query.is_weighted else pl.Int64),
                pl.col("n").cast(pl.Int64),
            )
        )
    return pl.concat(parts)
