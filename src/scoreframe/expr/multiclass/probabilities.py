"""Multiclass metrics of probabilities, as expressions.

`probabilities` maps each class to its column. In a list, each column is named after its class.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import polars as pl

from scoreframe import errors
from scoreframe.expr import ranking, reduction, row_terms, rules
from scoreframe.expr.columns import IntoColumn
from scoreframe.expr.multiclass import types
from scoreframe.expr.multiclass.formulas import weighted_mean
from scoreframe.expr.multiclass.labels import class_checks
from scoreframe.expr.reduction import Rows
from scoreframe.expr.rules import Check, Column

Probabilities = Mapping[Any, IntoColumn] | Sequence[str]
_ROW_SUM_TOLERANCE = 0.01 + 1e-7  # and room for rounding, so that 0.33 three times passes


def by_class(probabilities: Any) -> dict[Any, Any]:
    if isinstance(probabilities, list | tuple) and all(isinstance(x, str) for x in probabilities):
        errors.require_distinct("probabilities", probabilities)
        probabilities = {name: name for name in probabilities}
    if not isinstance(probabilities, Mapping) or len(probabilities) < 2:
        raise errors.InputError(
            "probabilities must map two or more classes to their columns, "
            "or list columns that are named after their classes"
        )
    return dict(probabilities)


class Forecast(NamedTuple):
    """A label, and a column of probabilities for each class."""

    label: Column
    columns: Mapping[Any, Column]
    rows: Rows

    def is_class(self, name: Any) -> pl.Expr:
        if self.label.dtype == pl.Null:
            return pl.lit(False)
        return self.label.values == (int(name) if isinstance(name, bool) else name)

    @property
    def floats(self) -> dict[Any, pl.Expr]:
        return {name: column.values.cast(pl.Float64) for name, column in self.columns.items()}

    @property
    def of_truth(self) -> pl.Expr:
        return pl.coalesce(pl.when(self.is_class(name)).then(p) for name, p in self.floats.items())

    def checks(self, *, must_sum_to_one: bool) -> list[Check]:
        checks = class_checks(self.label)
        for column in self.columns.values():
            checks += rules.for_score(column, is_probability=must_sum_to_one)
        is_known = pl.any_horizontal(map(self.is_class, self.columns))
        checks.append(Check(errors.NO_PROBABILITY, self.label, ~is_known))
        if must_sum_to_one:
            total = Column(
                "the probabilities", pl.sum_horizontal(self.floats.values()), pl.Float64()
            )
            is_off = (total.values - 1).abs() > _ROW_SUM_TOLERANCE
            checks.append(Check(errors.BAD_ROW_SUM, total, is_off))
        return checks

    def mean(self, term: pl.Expr) -> pl.Expr:
        return reduction.ratio(self.rows.sum(term), self.rows.total())

    def log_loss(self) -> pl.Expr:
        return self.mean(-row_terms.likelihood(self.of_truth).log())

    def brier(self) -> pl.Expr:
        each = (
            row_terms.squared_error(self.is_class(name).cast(pl.Float64), probability)
            for name, probability in self.floats.items()
        )
        return self.mean(pl.sum_horizontal(each))

    def top_k_accuracy(self, k: int) -> pl.Expr:
        above = pl.sum_horizontal(p > self.of_truth for p in self.floats.values())
        tied = pl.sum_horizontal(p == self.of_truth for p in self.floats.values())
        return self.mean(((k - above.cast(pl.Float64)) / tied).clip(0.0, 1.0))

    def areas(self) -> pl.Expr:
        """A list of each class's one-vs-rest `auc` and `support`."""
        each = [
            pl.struct(
                auc=ranking.area(self.is_class(name), column, self.rows),
                support=self.rows.total(self.is_class(name)),
            )
            for name, column in self.columns.items()
        ]
        return pl.concat_list(each)


def averaged_area(areas: pl.Expr, average: str) -> pl.Expr:
    auc, support = map(pl.element().struct.field, ("auc", "support"))
    return areas.list.agg(auc.mean() if average == "macro" else weighted_mean(auc, support))


def _from_forecast(
    name: str,
    formula: Callable[[Forecast], pl.Expr],
    label: IntoColumn,
    probabilities: Probabilities,
    weight: IntoColumn | None,
) -> pl.Expr:
    given = by_class(probabilities)

    def body(inputs: Sequence[Column], rows: Rows) -> tuple[pl.Expr, list[pl.Expr]]:
        labels, *columns = inputs
        dtype = types.class_dtype({labels.title: labels.dtype})
        classes = types.as_classes(given, dtype, "probabilities")
        forecast = Forecast(labels, dict(zip(classes, columns, strict=True)), rows)
        checks = forecast.checks(must_sum_to_one=name in ("log_loss", "brier"))
        return formula(forecast), rows.complaints(checks)

    inputs = [("label", label), *(("probability", column) for column in given.values())]
    return reduction.reduce(name, inputs, weight, body)


def log_loss(
    label: IntoColumn, probabilities: Probabilities, *, weight: IntoColumn | None = None
) -> pl.Expr:
    """The mean of -ln(probability given to the true class), clipped at the Float64 epsilon."""
    return _from_forecast("log_loss", Forecast.log_loss, label, probabilities, weight)


def brier(
    label: IntoColumn, probabilities: Probabilities, *, weight: IntoColumn | None = None
) -> pl.Expr:
    """The mean of each row's squared errors, summed over the classes: from 0 to 2."""
    return _from_forecast("brier", Forecast.brier, label, probabilities, weight)


def top_k_accuracy(
    label: IntoColumn, probabilities: Probabilities, *, k: int = 2, weight: IntoColumn | None = None
) -> pl.Expr:
    """How often the true class is among the `k` most probable. Tied classes share the credit.

    >>> frame = pl.DataFrame({"y": ["a", "b"], "a": [0.7, 0.5], "b": [0.3, 0.5]})
    >>> frame.select(top_k_accuracy("y", ["a", "b"], k=1)).item()
    0.75
    """
    errors.require_count("k", k, least=1)
    return _from_forecast(
        "top_k_accuracy", lambda forecast: forecast.top_k_accuracy(k), label, probabilities, weight
    )


def roc_auc(
    label: IntoColumn,
    probabilities: Probabilities,
    *,
    average: Literal["macro", "weighted"] = "macro",
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """One-vs-rest ROC AUC, averaged over the classes for which it is defined."""
    errors.require_choice("average", average, ("macro", "weighted"))

    def formula(forecast: Forecast) -> pl.Expr:
        return averaged_area(forecast.areas(), average)

    return _from_forecast("roc_auc", formula, label, probabilities, weight)
