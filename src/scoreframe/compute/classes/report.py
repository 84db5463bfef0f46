"""The confusion matrix and the classification report."""

from collections.abc import Mapping, Sequence

import polars as pl

from scoreframe import errors
from scoreframe.compute.classes import pairs, tallies
from scoreframe.compute.query import Query, Subject
from scoreframe.compute.rows import Rows
from scoreframe.compute.table import Table, aggregate, beside
from scoreframe.expr.multiclass.types import Classes
from scoreframe.metrics.classes import AVERAGES, RATES, TALLIES, rate
from scoreframe.metrics.multiclass import AVERAGED

MAX_CELLS = 20_000_000  # in one `confusion_matrix` result


def confusion_matrix(table: Table, query: Query, classes: Classes) -> pl.DataFrame:
    rows, keys = Rows(table, query, is_read_again=len(query.models) > 1), (*query.keys, "model")
    held = {model: table.hold(pairs.count(rows, Subject(model))) for model in query.models}
    for counted in held.values():
        _refuse_absurd_matrix(table, query, counted)
    found = pl.concat(_fetched(rows, held, classes).values())
    members = tallies.of_pairs(found, keys, classes).select(*keys, "class").collect()
    _require_few_cells(members.group_by(keys).len()["len"])
    actual, predicted = (members.lazy().rename({"class": side}) for side in pairs.SIDES[:2])
    return (
        actual.join(predicted, on=keys, nulls_equal=True)
        .join(found.lazy(), on=[*keys, "actual", "predicted"], how="left", nulls_equal=True)
        .select(*keys, "actual", "predicted", pl.col("count").fill_null(0))
        .collect()
    )


def classification_report(table: Table, query: Query, classes: Classes) -> pl.DataFrame:
    rows, keys = Rows(table, query, is_read_again=len(query.models) > 1), (*query.keys, "model")
    each = _fetched(rows, {m: pairs.count(rows, Subject(m)) for m in query.models}, classes)
    segments = pl.concat(pairs.segments(found, query.keys, m) for m, found in each.items())
    tallied = tallies.of_pairs(pl.concat(each.values()), keys, classes)
    return lines(segments, tallied.collect(), keys, AVERAGES)


def lines(
    segments: pl.DataFrame, tallied: pl.DataFrame, keys: Sequence[str], averages: Sequence[str]
) -> pl.DataFrame:
    """A row for each class, and for each average. `segments` bring any over the samples."""
    support = pl.col("tp") + pl.col("fn")
    floats = {name: pl.col(name).cast(pl.Float64) for name in TALLIES}
    by_class = tallied.select(
        *keys,
        class_name=pl.col("class").cast(pl.String),
        average=pl.lit(None, pl.String),
        **{name: rate(name).expression(floats.__getitem__) for name in RATES},
        support=support,
    )
    summed = tallies.with_sums(tallied.lazy(), keys, AVERAGED)
    segments = beside(segments, tallies.values(summed, keys, {m.name: m for m in AVERAGED}), keys)
    segments = beside(segments, tallied.group_by(keys).agg(support=support.sum()), keys)
    by_average = [
        segments.select(
            *keys,
            pl.col("support").fill_null(0),
            average=pl.lit(average),
            **{name: f"{name}_{average}" for name in RATES},
        )
        for average in averages
    ]
    return pl.concat([by_class, *by_average], how="diagonal")


def warn_if_unpredicted(query: Query, model: str, rows: float) -> None:
    """These results have no `n_missing` to show it."""
    if rows:
        errors.warn(
            f"{query.title(model)} is null in {int(rows):,} labelled row{'s' * (rows > 1)}, "
            "which the result leaves out; to count them as mistakes, fill the nulls"
        )


def _fetched(
    rows: Rows, counts: Mapping[str, pl.LazyFrame], classes: Classes
) -> dict[str, pl.DataFrame]:
    rows.warn_if_uneven([[model] for model in counts])
    each = {}
    for model, counted in counts.items():
        found = pairs.fetch(rows, Subject(model), counted)
        if found.is_empty() and not rows.query.keys:  # so that fixed classes have their segment
            found = found.clear(1)
        each[model] = pairs.with_classes(found, rows.query, Subject(model), classes)
        warn_if_unpredicted(rows.query, model, int(each[model]["n_unpredicted"].sum()))
    return each


def _refuse_absurd_matrix(table: Table, query: Query, counted: pl.LazyFrame) -> None:
    """Before the pairs are fetched, since an id column makes as many of them as there are rows."""
    size = {"size": table.lib.len()}
    for side in pairs.SIDES[:2]:
        used = counted.filter(~table.lib.col(side).is_null())
        members = aggregate(used, (*query.keys, side), size)
        _require_few_cells(table.fetch(aggregate(members, query.keys, size))["size"])


def _require_few_cells(widths: pl.Series) -> None:
    if (cells := (widths.cast(pl.Float64) ** 2).sum()) > MAX_CELLS:
        raise errors.InputError(errors.TOO_MANY_CELLS.format(cells=int(cells), limit=MAX_CELLS))
