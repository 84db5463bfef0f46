"""`multiclass.evaluate`. Hard labels reduce to pair counts; probabilities need Polars itself."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from scoreframe.compute.classes import pair_counts
from scoreframe.compute.finish.classes import label_metrics
from scoreframe.compute.query import Classes, Classifier, Query
from scoreframe.compute.rows import Rows
from scoreframe.compute.table import Table, beside
from scoreframe.expr import reduction
from scoreframe.expr.multiclass.probabilities import Forecast, averaged_area


def multiclass_evaluate(
    table: Table, query: Query, classes: Classes, classifiers: Mapping[str, Classifier]
) -> pl.DataFrame:
    """`classifiers` are keyed by what the result's `model` holds."""
    has_probabilities = any(classifier.probabilities for classifier in classifiers.values())
    rows = Rows(table, query, is_read_again=has_probabilities or len(classifiers) > 1)
    if not has_probabilities:
        return label_metrics(pair_counts(rows, classes), (*query.keys, "model"), classes)
    rows.warn_if_uneven([classifier.columns for classifier in classifiers.values()])
    return pl.concat(
        _with_probabilities(rows, classes, classifier).with_columns(model=pl.lit(model))
        for model, classifier in classifiers.items()
    )


def _with_probabilities(rows: Rows, classes: Classes, classifier: Classifier) -> pl.DataFrame:
    query, names = rows.query, list(classifier.probabilities.values())
    used = rows.used(*classifier.columns)
    columns = {name: rows.column(column) for name, column in classifier.probabilities.items()}
    forecast = Forecast(rows.column("label"), columns, reduction.Rows(used, rows.weight))
    checks = [*forecast.checks(must_sum_to_one=True), *rows.weight_checks()]
    sums = {"log_loss": forecast.log_loss(), "brier": forecast.brier(), "areas": forecast.areas()}
    scores = rows.fetch_checked(rows.frame, sums, [(check, used) for check in checks])
    scores = scores.with_columns(
        averaged_area(pl.col("areas"), average).alias(f"roc_auc_{average}")
        for average in ("macro", "weighted")
    )

    if classifier.prediction is None:
        first_best = pl.concat_arr(forecast.floats.values()).arr.arg_max()
        predicted = pl.lit(pl.Series(list(columns), dtype=classes.dtype)).gather(first_best)
    else:
        predicted = pl.col(classifier.prediction)
    # The same rows as a table of hard labels, with one model.
    kept = {name: query.names[name] for name in query.names if not name.startswith("model_")}
    hard = replace(query, names=kept | {"model_0": query.names[classifier.prediction or names[0]]})
    frame = rows.frame.with_columns(model_0=pl.when(used).then(predicted))
    labelled = replace(rows.table, frame=frame)  # type: ignore[type-var]
    pairs = pair_counts(Rows(labelled, hard), classes)
    metrics = label_metrics(pairs, (*query.keys, "model"), classes)
    return beside(metrics, scores.drop("areas"), query.keys)
