"""Compute what a report shows, with the table functions."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import add
from typing import Any

import polars as pl

from scoreframe.display import text
from scoreframe.display.report import thresholds
from scoreframe.display.report.roles import Roles, only
from scoreframe.errors import InputError
from scoreframe.metrics import catalog
from scoreframe.tables import arguments, curves
from scoreframe.tables.arguments import Names
from scoreframe.tables.comparison import compare
from scoreframe.tables.metrics import evaluate
from scoreframe.tables.pandas_keys import spelt_out

WHOLE = pl.col("grouped_by") == ""
_CURVE_POINTS = 400


@dataclass(frozen=True)
class Results:
    """In its tables, one column `segment` of names takes the place of the keys."""

    roles: Roles
    keys: pl.DataFrame  # of each row of `metrics`
    settings: Mapping[str, Any]
    rates: list[str]  # the metrics, apart from the four counts
    metrics: pl.DataFrame  # of the segments and the whole table
    comparison: pl.DataFrame | None  # None also where no metric has a test
    curves: Mapping[str, pl.DataFrame]  # of the whole table

    @cached_property
    def whole(self) -> pl.DataFrame:
        return self.metrics.filter(WHOLE)

    @cached_property
    def parts(self) -> pl.DataFrame:
        return self.metrics.filter(~WHOLE)

    @property
    def segment_count(self) -> int:
        return self.parts.height // self.whole.height

    @property
    def baseline(self) -> str | None:
        return min(self.roles.baseline, default=None)

    @property
    def candidates(self) -> list[str]:
        return list(self.roles.candidates)

    @cached_property
    def decimals(self) -> dict[str, int]:
        return {rate: text.decimals_for(self.whole[rate]) for rate in self.rates}


def leading_metric(metrics: Sequence[str]) -> str:
    return catalog.main_metric([name for name in metrics if catalog.find(name).better] or metrics)


def gather(
    roles: Roles, metrics: Names | None, reading: Mapping[str, Any], measuring: Mapping[str, Any]
) -> Results:
    """`reading` are the arguments of every table function, `measuring` those of the metrics."""
    keys, reading = list(roles.keys), {**reading, "weight": only(roles.weight)}
    if metrics is not None:
        metrics = list(dict.fromkeys([*catalog.COUNTS, *arguments.metrics(metrics)]))

    options = {"by": list(roles.keys.values()), "totals": "overall", **reading, **measuring}
    measured = evaluate(*roles.arguments, metrics=metrics, **options)
    rates = [name for name in metrics or measured.columns[len(keys) :] if _is_rate(name)]
    if not rates:
        raise InputError("a report needs a metric besides the four counts, such as 'f1'")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # `evaluate` has given them
        comparison = None
        paired = [name for name in rates if catalog.find(name).name in catalog.PAIRED]
        if roles.baseline and paired:
            source, label, [baseline, *candidates] = roles.arguments
            compared = compare(source, label, baseline, candidates, metrics=paired, **options)
            comparison = _named(compared, keys)
        drawn = {}
        if measuring["threshold"] is not None:
            drawn = _ranked_curves(roles, reading)
        if any(catalog.find(name).kind == "probability" for name in rates):
            drawn["calibration"] = _calibration(roles, measured.filter(WHOLE), reading, measuring)
    if measured["n"].sum() and any(later.is_empty() for later in drawn.values()):
        raise InputError("a report reads the data several times, but it had rows only the first")
    return Results(
        roles=roles,
        keys=measured[:, : len(keys)],
        settings={**reading, **measuring, "weight": min(roles.weight, default=None)},
        rates=rates,
        metrics=_named(measured, keys),
        comparison=comparison,
        curves=drawn,
    )


def _is_rate(name: str) -> bool:
    return catalog.is_metric(name) and name not in catalog.COUNTS


def _named(result: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """A number or a Boolean says nothing without its key, so "worse in 3" is "worse in tier=3"."""
    result = spelt_out(result)
    prefixes = [
        f"{text.key(key.name)}=" if key.dtype.is_numeric() or key.dtype == pl.Boolean else ""
        for key in result[:, : len(keys)]
    ]
    names = (" / ".join(map(add, prefixes, cells)) for cells in text.key_cells(result, keys))
    return result[:, len(keys) :].insert_column(0, pl.Series("segment", names, pl.String))


def _ranked_curves(roles: Roles, reading: Mapping[str, Any]) -> dict[str, pl.DataFrame]:
    roc = curves.roc_curve(*roles.arguments, max_points=_CURVE_POINTS, **reading)
    pr = curves.pr_curve(*roles.arguments, max_points=_CURVE_POINTS, **reading)
    if not (offered := thresholds.offered(pr)):
        return {"roc": roc, "pr": pr}
    counts = thresholds.counts_at(*roles.arguments, offered, reading)
    return {"roc": roc, "pr": pr, "counts": counts}


def _calibration(
    roles: Roles, whole: pl.DataFrame, reading: Mapping[str, Any], measuring: Mapping[str, Any]
) -> pl.DataFrame:
    """With about ten rows of the rarer class to a bin."""
    rarer = min(min(row["n_positive"], row["n"] - row["n_positive"]) for row in whole.to_dicts())
    bins = int(min(max(rarer // 10, 4), 15))
    options = {name: measuring[name] for name in ("confidence", "weight_kind", "cluster")}
    options.update(reading)
    return curves.calibration_curve(*roles.arguments, bins=bins, strategy="quantile", **options)
