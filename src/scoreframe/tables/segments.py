"""`compare_segments`: tests between groups or periods, which are independent samples."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from scoreframe import errors
from scoreframe.compute.finish.comparison import independent, with_verdicts
from scoreframe.compute.finish.metrics import with_intervals
from scoreframe.compute.query import DEFAULT_THRESHOLD
from scoreframe.errors import InputError
from scoreframe.tables import arguments, measuring, naming, pandas_keys
from scoreframe.tables.arguments import Engine, Models, Names, Threshold, WeightKind
from scoreframe.tables.job import Job

GAP_COLUMNS = (
    *("value", "reference_value", "difference", "low", "high"),
    *("ratio", "ratio_low", "ratio_high", "p_value", "q_value", "verdict"),
)


def compare_segments(
    data: Any,
    label: str,
    scores: Models,
    across: str,
    *,
    reference: Any = None,
    by: Names = (),
    weight: str | None = None,
    metrics: Names = ("roc_auc",),
    threshold: Threshold = DEFAULT_THRESHOLD,
    positive: Any = None,
    confidence: float = 0.95,
    margin: float | Mapping[str, float] = 0.0,
    weight_kind: WeightKind = "sampling",
    min_class_size: int = 10,
    cluster: str | None = None,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """Test each value of the key `across` against the `reference` value, in each `by` segment.

    By default the reference is the value with the most rows. The verdicts are `compare`'s.

    >>> frame = pl.DataFrame({"g": list("aaaabb"), "y": 1, "p": [0.9, 0.8, 0.7, 0.1, 0.9, 0.2]})
    >>> gaps = compare_segments(frame, "y", "p", "g", metrics="recall")
    >>> gaps.select("g", "reference", "difference", "verdict").rows()
    [('b', 'a', -0.25, 'untested')]
    """
    chosen, confidence = (
        arguments.tested_metrics(metrics),
        arguments.number("confidence", confidence),
    )
    asked = arguments.evaluation(
        chosen, threshold, confidence, weight_kind, min_class_size, cluster
    )
    asked = replace(asked, margins=arguments.margins(margin, chosen))
    keys: Any = [*naming.listed(data, "by", by), naming.single(data, "across", across)]
    if isinstance(across, str) and across in naming.stored(
        k for k in keys[:-1] if isinstance(k, str)
    ):
        raise InputError(f"across is {across!r}, which by names too; leave it out of by")
    job, evaluation = measuring.prepared(
        asked, data, label, scores, keys, weight, engine, memory_limit, positive, cluster
    )
    *within, key = job.query.keys
    sums = measuring.sums(job, evaluation, [job.query.keys])
    chosen_value = _reference(job, sums, key, reference)
    rows = with_intervals(sums, measuring.places(job, evaluation), evaluation)
    is_reference = pl.col(key).eq_missing(pl.lit(chosen_value[key]).first())
    on = [*within, "model", "metric"]
    tests = independent(rows.filter(~is_reference), rows.filter(is_reference), on)
    tests = with_verdicts(tests, ("model", "metric")).with_columns(
        reference=pl.lit(chosen_value.select(job.shown(key)).to_series()).first()
    )
    counts = ["n", "reference_n", *evaluation.cluster_count]
    as_given = pl.col("metric").cast(pl.Enum(chosen))
    return job.shaped(tests, ["metric", "reference", *counts, *GAP_COLUMNS], [as_given])


def _reference(job: Job, sums: pl.DataFrame, key: str, given: Any) -> pl.DataFrame:
    """One row with the key's reference value, or none for a table of no rows."""
    sizes = sums.group_by(key).agg(rows=(pl.col("n") + pl.col("n_missing")).sum())
    values = sizes.sort("rows", key, descending=[True, False], nulls_last=True)
    if given is None:
        return values.head(1)
    shown = pandas_keys.spelt_out(values.select(job.shown(key))).to_series()
    # Its text finds a value too, since that is all that a command line has.
    spellings = [shown.to_list(), _texts(shown)]
    for wanted, known in zip((given, str(given)), spellings, strict=True):
        if wanted in known:
            return values[known.index(wanted)]
    title = job.query.title(key)
    some = ", ".join(map(errors.shown, spellings[1][:10])) or "nothing"
    raise InputError(f"the reference {given!r} never occurs in {title}, which holds {some}")


def _texts(keys: pl.Series) -> list[str | None]:
    if keys.dtype == pl.Boolean:
        return keys.cast(pl.String).to_list()
    return [None if value is None else str(value) for value in keys]
