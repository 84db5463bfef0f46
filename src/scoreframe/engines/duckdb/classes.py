"""The functions of any number of classes, as calls of their macros."""

from collections.abc import Mapping, Sequence

import polars as pl

from scoreframe.compute.query import Classes, Classifier, Query
from scoreframe.engines.duckdb import text
from scoreframe.engines.duckdb.audit import Audit
from scoreframe.engines.duckdb.table import Call, DuckTable
from scoreframe.engines.duckdb.text import literal


def confusion_matrix(table: DuckTable, query: Query, classes: Classes) -> pl.DataFrame:
    macro = f"_sf_confusion_matrix_sql(r, {_listed(classes)})"
    cells = _run(table, query, macro, query.models, Audit.of_each_model(query))
    return cells.with_columns(pl.col("actual", "predicted").cast(classes.dtype))


def classification_report(table: DuckTable, query: Query, classes: Classes) -> pl.DataFrame:
    macro = f"_sf_classification_report_sql(r, {_listed(classes)})"
    return _run(table, query, macro, query.models, Audit.of_each_model(query))


def multiclass_evaluate(
    table: DuckTable, query: Query, classes: Classes, classifiers: Mapping[str, Classifier]
) -> pl.DataFrame:
    probabilities = {
        model: one.probabilities for model, one in classifiers.items() if one.probabilities
    }
    macro = (
        f"[_sf_multiclass_sql(r, {_listed(classes)}, {literal(query.models)}::VARCHAR[], f) "
        f"FOR f IN [_sf_forecasters({literal(probabilities or None)})]][1]"
    )
    audit = Audit(query, [one.columns for one in classifiers.values()])
    return _run(table, query, macro, list(classifiers), audit)


def _listed(classes: Classes) -> str:
    return f"_sf_classes_sql({literal(classes.fixed)})"


def _run(
    table: DuckTable, query: Query, macro: str, models: Sequence[str], audit: Audit
) -> pl.DataFrame:
    call = Call(text.built(macro, text.request(query, models, query.keys)), query.models)
    return table.run(query, [call], audit)[0]
