"""`multiclass.evaluate`: one row of multiclass metrics per segment and model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from scoreframe.compute import multiclass as shared
from scoreframe.compute.query import Classifier
from scoreframe.engines.duckdb import classes as in_sql
from scoreframe.errors import InputError
from scoreframe.expr.multiclass import types
from scoreframe.expr.multiclass.probabilities import by_class
from scoreframe.tables import arguments
from scoreframe.tables.arguments import Engine, Models, Names
from scoreframe.tables.classes import read_classes
from scoreframe.tables.inputs import prepare
from scoreframe.tables.job import Step

_OF_LABELS = (
    *("n", "n_missing", "accuracy", "balanced_accuracy"),
    *("precision_macro", "recall_macro", "f1_macro", "f1_weighted", "mcc", "kappa"),
)
_OF_PROBABILITIES = ("log_loss", "brier", "roc_auc_macro", "roc_auc_weighted")
_STEP = Step(shared.multiclass_evaluate, in_sql.multiclass_evaluate)


def evaluate(
    data: Any,
    label: str,
    predictions: Models | None = None,
    *,
    probabilities: Mapping[Any, Any] | Sequence[str] | None = None,
    by: Names = (),
    weight: str | None = None,
    classes: Iterable[Any] | None = None,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """Multiclass metrics of predicted classes, of probabilities, or of both.

    `probabilities` maps each class to its column, or each model's name to such a mapping. Without
    `predictions`, the most probable class is predicted, the first among equals.

    >>> frame = pl.DataFrame({"y": ["a", "b"], "a": [0.75, 0.5], "b": [0.25, 0.5]})
    >>> evaluate(frame, "y", probabilities=["a", "b"]).select("accuracy", "brier").rows()
    [(0.5, 0.3125)]
    """
    forecasts = _by_model(probabilities)
    columns = [
        arguments.one_name("a class's probability", column)
        for forecast in forecasts.values()
        for column in forecast.values()
    ]
    job = prepare(
        data,
        label,
        predictions,
        by,
        weight,
        engine,
        memory_limit,
        is_hard=True,
        probabilities=columns,
    )
    if not forecasts:
        classifiers = {model: Classifier(model, {}) for model in job.models}
        found = job.run(_STEP, False, read_classes(job.query, classes), classifiers)
        return job.shaped(found, _OF_LABELS)

    if job.selection.home == "warehouse":
        raise InputError("probabilities= is not computed in a warehouse; pass predictions alone")
    if job.models and len(job.models) != len(forecasts):
        raise InputError("give one set of probabilities for each column of predictions")
    dtype = read_classes(job.query, None).dtype
    aliases = (f"probability_{n}" for n in range(len(columns)))
    classifiers, names = {}, {}
    for position, (name, forecast) in enumerate(forecasts.items()):
        model = f"model_{position}"
        own = {one: next(aliases) for one in types.as_classes(forecast, dtype, "probabilities")}
        classifiers[model] = Classifier(model if job.models else None, own)
        names[model] = job.models.get(model, "probabilities") if name is None else name
    named = [one for classifier in classifiers.values() for one in classifier.probabilities]
    found = job.run(_STEP, True, read_classes(job.query, classes, named), classifiers)
    return replace(job, models=names).shaped(found, (*_OF_LABELS, *_OF_PROBABILITIES))


def _by_model(probabilities: Any) -> dict[str | None, dict[Any, Any]]:
    """Each model's columns by class. A lone model has no name of its own."""
    if probabilities is None:
        return {}
    is_nested = isinstance(probabilities, Mapping) and any(
        isinstance(value, Mapping | list | tuple) for value in probabilities.values()
    )
    if not is_nested:
        return {None: by_class(probabilities)}
    return {str(name): by_class(columns) for name, columns in probabilities.items()}
