"""From counts of (actual, predicted) pairs to the multiclass results.

Apart from the full matrix, the work follows the pairs that occur, however many classes there are.
"""

from collections.abc import Sequence

import polars as pl

from scoreframe import errors
from scoreframe.compute.query import MAX_CELLS, Classes
from scoreframe.expr.multiclass import formulas
from scoreframe.expr.multiclass.formulas import AVERAGES, RATES, Tallies
from scoreframe.expr.multiclass.labels import class_checks
from scoreframe.expr.rules import Check, Column

_TALLIES = Tallies(*(pl.col(cell).cast(pl.Float64) for cell in Tallies._fields))


def as_classes(values: pl.Series, title: str, classes: Classes) -> pl.Series:
    """The values in the classes' type, if each of them is a class."""
    column = Column(title, pl.col(values.name), values.dtype)
    checks = class_checks(column)
    if classes.fixed is not None:
        listed = pl.Series(classes.fixed, dtype=classes.dtype).implode()
        is_listed = column.values.cast(classes.dtype, strict=False).is_in(listed)
        checks.append(Check(errors.UNLISTED_CLASS, column, ~is_listed))
    for template, _, broken in checks:
        if (offenders := values.to_frame().filter(broken)).height:
            shown = errors.shown(offenders.item(0, 0))
            raise errors.InputError(template.format(column=title, value=shown))
    return values.cast(classes.dtype)


def _tallies(pairs: pl.DataFrame, keys: Sequence[str], classes: Classes) -> pl.DataFrame:
    """`class, tp, fp, fn` for each class of each segment."""
    used, count = pairs.lazy().drop_nulls("actual"), pl.col("count")
    right = pl.col("actual") == pl.col("predicted")
    entries = [
        used.select(*keys, pl.col("actual").alias("class"), tp=count * right, fn=count * ~right),
        used.filter(~right).select(*keys, pl.col("predicted").alias("class"), fp=count),
    ]
    if classes.fixed is not None:
        listed = pl.LazyFrame({"class": classes.fixed}, schema={"class": classes.dtype})
        entries.append(pairs.lazy().select(keys).unique().join(listed, how="cross"))
    totals = pl.col(Tallies._fields).sum()
    return pl.concat(entries, how="diagonal").group_by(*keys, "class").agg(totals).collect()


def confusion_matrix(pairs: pl.DataFrame, keys: Sequence[str], classes: Classes) -> pl.DataFrame:
    members = _tallies(pairs, keys, classes).select(*keys, "class")
    sizes = members.group_by(keys).len()["len"].cast(pl.Float64)
    if (cells := (sizes**2).sum()) > MAX_CELLS:
        raise errors.InputError(errors.TOO_MANY_CELLS.format(cells=int(cells), limit=MAX_CELLS))
    actual, predicted = (members.lazy().rename({"class": side}) for side in ("actual", "predicted"))
    return (
        actual.join(predicted, on=keys, nulls_equal=True)
        .join(pairs.lazy(), on=[*keys, "actual", "predicted"], how="left", nulls_equal=True)
        .select(*keys, "actual", "predicted", pl.col("count").fill_null(0))
        .collect()
    )


def _per_segment(
    pairs: pl.DataFrame, tallies: pl.DataFrame, keys: Sequence[str], values: dict[str, pl.Expr]
) -> pl.DataFrame:
    """Every segment's row counts and these values. A segment of only skipped rows has nulls."""
    is_used = pl.col("actual").is_not_null()
    sizes = pairs.group_by(keys).agg(
        n=(pl.col("n") * is_used).sum(),
        n_missing=(pl.col("n") * ~is_used).sum(),
        support=pl.col("count").filter(is_used).sum(),
    )
    return sizes.join(tallies.group_by(keys).agg(**values), on=keys, how="left", nulls_equal=True)


def classification_report(
    pairs: pl.DataFrame, keys: Sequence[str], classes: Classes
) -> pl.DataFrame:
    tallies = _tallies(pairs, keys, classes)
    by_class = tallies.select(
        *keys,
        pl.col("class").cast(pl.String).alias("class_name"),
        pl.lit(None, pl.String).alias("average"),
        *(formulas.class_rate(rate, _TALLIES) for rate in RATES),
        support=pl.col("tp") + pl.col("fn"),
    )
    values = {
        f"{rate}_{average}": formulas.averaged(rate, average, _TALLIES)
        for rate in RATES
        for average in AVERAGES
    }
    segments = _per_segment(pairs, tallies, keys, values)
    averages = [
        segments.select(
            *keys, "support", average=pl.lit(average), **{r: f"{r}_{average}" for r in RATES}
        )
        for average in AVERAGES
    ]
    return pl.concat([by_class, *averages], how="diagonal")


def label_metrics(pairs: pl.DataFrame, keys: Sequence[str], classes: Classes) -> pl.DataFrame:
    values = {
        "accuracy": formulas.accuracy(_TALLIES),
        "balanced_accuracy": formulas.balanced_accuracy(_TALLIES),
        **{f"{rate}_macro": formulas.averaged(rate, "macro", _TALLIES) for rate in RATES},
        "f1_weighted": formulas.averaged("f1", "weighted", _TALLIES),
        "mcc": formulas.mcc(_TALLIES),
        "kappa": formulas.kappa(_TALLIES),
    }
    return _per_segment(pairs, _tallies(pairs, keys, classes), keys, values).drop("support")
