"""Multiclass metrics of probabilities, as expressions."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import polars as pl

from scoreframe import errors, messages
from scoreframe.expr import ranking, reduction
from scoreframe.expr.multiclass.labels import packed
from scoreframe.expr.probability import calibration_gap
from scoreframe.expr.reduction import Group
from scoreframe.metrics import catalog, row_terms
from scoreframe.metrics.multiclass import METRICS, ClassMetric
from scoreframe.rules import Check, Column, class_types, forecasts
from scoreframe.rules.class_types import class_checks
from scoreframe.rules.columns import IntoColumn
from scoreframe.rules.forecasts import Probabilities

_field = pl.element().struct.field


class _Forecast(NamedTuple):
    probabilities: pl.Expr  # a list of floats
    truth: pl.Expr  # the label's position in it
    width: int | None  # unknown for a List without `classes`
    rows: Group


def _mean(metric: ClassMetric, forecast: _Forecast) -> pl.Expr:
    probabilities, rows = forecast.probabilities, forecast.rows
    probability = probabilities.list.get(forecast.truth, null_on_oob=True)
    # A tie of infinities leaves NaN, which sorts above every number.
    gaps, gap = probabilities - probability, pl.element().fill_nan(0.0)
    known = {
        "loss": -row_terms.likelihood(probability).log(),
        "probability": probability,
        "squares": (probabilities * probabilities).list.sum(),
        "above": gaps.list.eval(gap > 0).list.sum().cast(pl.Float64),
        "tied": gaps.list.eval(gap == 0).list.sum().cast(pl.Float64),
    }
    return reduction.ratio(rows.sum(metric.formula.expression(known.__getitem__)), rows.total())


def _calibration(metric: ClassMetric, forecast: _Forecast) -> pl.Expr:
    probabilities, truth, _, rows = forecast
    assert metric.number
    is_right = probabilities.list.arg_max() == truth
    gap = calibration_gap(is_right, probabilities.list.max(), rows, int(metric.number))
    sums = {"reduced": gap, "positives": rows.total(is_right), "negatives": rows.total(~is_right)}
    return reduction.value_of(catalog.find("calibration_error").value, sums)


def _area(metric: ClassMetric, forecast: _Forecast) -> pl.Expr:
    probabilities, truth, width, rows = forecast
    weight = rows.weight
    if metric.name == "roc_auc_ovo":
        own = rows.used.cast(pl.Float64) if weight is None else pl.when(rows.used).then(weight)
        weight = own / own.sum().over(truth)
    weights = {} if weight is None else {"weight": weight}
    used = (
        packed({"probabilities": probabilities, "truth": truth} | weights)
        .filter(rows.used)
        .implode()
    )

    def of_class(is_class: pl.Expr, probability: pl.Expr) -> pl.Expr:
        own = Group(probability.is_not_null(), _field("weight") if weights else None)
        area = ranking.area(is_class, Column("", probability, pl.Float64()), own)
        return pl.struct(area=area, support=own.total(is_class))

    if width is None:
        places = pl.int_ranges(_field("probabilities").list.len())
        lists = {"place": places, "probability": _field("probabilities")}
        lists |= {name: places * 0 + _field(name) for name in ("truth", *weights)}
        cells = pl.struct(one.explode(empty_as_null=False).alias(n) for n, one in lists.items())
        each = of_class(_field("truth") == _field("place"), _field("probability")).over(
            _field("place")
        )
        areas = used.list.eval(cells).list.eval(each.filter(_field("place").is_first_distinct()))
    else:
        columns = (
            _field("probabilities").list.get(place, null_on_oob=True) for place in range(width)
        )
        areas = used.list.agg(
            pl.concat_list(of_class(_field("truth") == n, one) for n, one in enumerate(columns))
        )
    return areas.list.agg(ranking.averaged_area(metric.name, _field("area"), _field("support")))


def _read(
    label: Column, columns: Sequence[Column], classes: Sequence[Any] | None, rows: Group
) -> tuple[_Forecast, list[Check]]:
    """With the rules for the label, and for the lengths of lists."""
    width, checks = None if classes is None else len(classes), class_checks(label)
    if len(columns) > 1:
        probabilities = pl.concat_list(column.values.cast(pl.Float64) for column in columns)
    else:
        [column] = columns
        probabilities = column.values.cast(pl.List(pl.Float64))
        length = probabilities.list.len()
        rows = rows._replace(
            used=rows.used & (probabilities.list.drop_nulls().list.len() == length)
        )
        width = width or getattr(column.dtype, "size", None)
        checks.append(
            forecasts.length_check(column, length, width or length.filter(rows.used).min())
        )
    truth: pl.Expr
    if classes is None:
        place = label.values.cast(pl.Int64, strict=False)
        truth = pl.when(place.is_between(0, probabilities.list.len(), closed="left")).then(place)
    else:
        dtype = class_types.plain(class_types.class_dtype({label.title: label.dtype}))
        truth = label.values.cast(dtype, strict=False).replace_strict(
            pl.Series(classes).cast(dtype), range(len(classes)), default=None, return_dtype=pl.Int64
        )
    template = messages.NO_PLACE if classes is None else messages.NO_PROBABILITY
    return _Forecast(probabilities, truth, width, rows), [
        *checks,
        Check(template, label, truth.is_null()),
    ]


def _from_forecast(
    name: str,
    metric: ClassMetric,
    label: IntoColumn,
    probabilities: Probabilities,
    listed: Iterable[Any] | None,
    weight: IntoColumn | None,
) -> pl.Expr:
    is_one = isinstance(probabilities, str | pl.Expr)
    given = {None: probabilities} if is_one else forecasts.by_class(probabilities)
    listed = class_types.as_listed(listed)
    if listed and len(given) > 1:
        raise errors.InputError(
            "classes= is for one column of lists, but each class has its own column here; drop it"
        )
    compute = {"mean": _mean, "area": _area, "calibration": _calibration}[metric.kind]

    def body(inputs: Sequence[Column], rows: Group) -> tuple[pl.Expr, list[pl.Expr]]:
        labels, *columns = inputs
        classes = forecasts.classes_of(labels, dict(zip(given, columns, strict=True)), listed)
        forecast, checks = _read(labels, columns, classes, rows)
        if len(columns) == 1:  # a list's NaN sorts last, and its other faults lie at its ends
            ordered = forecast.probabilities.list.sort()
            ends = ordered.list.first(), ordered.list.last()
            columns = [Column(columns[0].title, end, pl.Float64()) for end in ends]
        checks += [
            check for one in columns for check in forecasts.probability_checks(one, [metric])
        ]
        checks += forecasts.sum_checks(forecast.probabilities.list.sum(), [metric])
        return compute(metric, forecast), forecast.rows.complaints(checks)

    inputs: list[Any] = [("label", label), *(("probability", one) for one in given.values())]
    return reduction.reduce(name, inputs, weight, body)


def log_loss(
    label: IntoColumn,
    probabilities: Probabilities,
    *,
    classes: Iterable[Any] | None = None,
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """The mean of -ln(probability given to the true class), clipped at the Float64 epsilon.

    `label` is the true class. `probabilities` maps each class to its column, or lists columns named
    after their classes, or is one column of lists. For lists, `classes` names the class at each
    position, unless the labels are those positions: 0, 1, 2 and so on. `weight` is a column of row
    weights.

    >>> frame = pl.DataFrame({"y": [0, 2], "p": [[0.5, 0.3, 0.2], [0.1, 0.5, 0.4]]})
    >>> frame.select(log_loss("y", "p").round(3)).item()
    0.805
    """
    return _from_forecast("log_loss", METRICS["log_loss"], label, probabilities, classes, weight)


def brier(
    label: IntoColumn,
    probabilities: Probabilities,
    *,
    classes: Iterable[Any] | None = None,
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """The mean of each row's squared errors, summed over the classes: from 0 to 2.

    `label` is the true class. `probabilities` maps each class to its column, or lists columns named
    after their classes, or is one column of lists. For lists, `classes` names the class at each
    position, unless the labels are those positions: 0, 1, 2 and so on. `weight` is a column of row
    weights.

    >>> frame = pl.DataFrame({"y": [0, 2], "p": [[0.5, 0.3, 0.2], [0.1, 0.5, 0.4]]})
    >>> frame.select(brier("y", "p").round(3)).item()
    0.5
    """
    return _from_forecast("brier", METRICS["brier"], label, probabilities, classes, weight)


def top_k_accuracy(
    label: IntoColumn,
    probabilities: Probabilities,
    *,
    k: int = 2,
    classes: Iterable[Any] | None = None,
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """How often the true class is among the `k` most probable. Tied classes share the credit.

    `label` is the true class. `probabilities` maps each class to its column, or lists columns named
    after their classes, or is one column of lists. For lists, `classes` names the class at each
    position, unless the labels are those positions: 0, 1, 2 and so on. `weight` is a column of row
    weights.

    >>> frame = pl.DataFrame({"y": [0, 2], "p": [[0.5, 0.3, 0.2], [0.1, 0.5, 0.4]]})
    >>> frame.select(top_k_accuracy("y", "p", k=1)).item()
    0.5
    """
    k = errors.count("k", k, least=1)
    metric = METRICS["top_k_accuracy"].given(k=k)
    return _from_forecast(metric.name, metric, label, probabilities, classes, weight)


def roc_auc(
    label: IntoColumn,
    probabilities: Probabilities,
    *,
    average: Literal["macro", "weighted"] = "macro",
    classes: Iterable[Any] | None = None,
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """One-vs-rest ROC AUC, averaged over the classes for which it is defined.

    `average` is "macro" (each class counts equally) or "weighted" (by its share of the labels).

    `label` is the true class. `probabilities` maps each class to its column, or lists columns named
    after their classes, or is one column of lists. For lists, `classes` names the class at each
    position, unless the labels are those positions: 0, 1, 2 and so on. `weight` is a column of row
    weights.

    >>> frame = pl.DataFrame({"y": [0, 2], "p": [[0.5, 0.3, 0.2], [0.1, 0.5, 0.4]]})
    >>> frame.select(roc_auc("y", "p")).item()
    1.0
    """
    errors.require_choice("average", average, ("macro", "weighted"))
    metric = METRICS[f"roc_auc_{average}"]
    return _from_forecast("roc_auc", metric, label, probabilities, classes, weight)


def roc_auc_ovo(
    label: IntoColumn,
    probabilities: Probabilities,
    *,
    classes: Iterable[Any] | None = None,
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """Hand and Till's AUC: the mean over all pairs of the classes among the labels.

    `label` is the true class. `probabilities` maps each class to its column, or lists columns named
    after their classes, or is one column of lists. For lists, `classes` names the class at each
    position, unless the labels are those positions: 0, 1, 2 and so on. `weight` is a column of row
    weights.

    >>> frame = pl.DataFrame({"y": [0, 2], "p": [[0.5, 0.3, 0.2], [0.1, 0.5, 0.4]]})
    >>> frame.select(roc_auc_ovo("y", "p")).item()
    1.0
    """
    metric = METRICS["roc_auc_ovo"]
    return _from_forecast(metric.name, metric, label, probabilities, classes, weight)


def calibration_error(
    label: IntoColumn,
    probabilities: Probabilities,
    *,
    bins: int = 10,
    classes: Iterable[Any] | None = None,
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """The calibration error of the most probable class, over `bins` bins of equal width.

    Sampling noise inflates it: on few rows, even a perfectly calibrated model's is well above 0.

    `label` is the true class. `probabilities` maps each class to its column, or lists columns named
    after their classes, or is one column of lists. For lists, `classes` names the class at each
    position, unless the labels are those positions: 0, 1, 2 and so on. `weight` is a column of row
    weights.

    >>> frame = pl.DataFrame({"y": [0, 2], "p": [[0.5, 0.3, 0.2], [0.1, 0.5, 0.4]]})
    >>> frame.select(calibration_error("y", "p")).item()
    0.0
    """
    metric = METRICS["calibration_error"].given(bins=bins)
    return _from_forecast(metric.name, metric, label, probabilities, classes, weight)
