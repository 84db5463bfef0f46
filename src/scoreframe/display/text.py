"""Values and segments as text, the same in terminals, charts and reports."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import polars as pl

from scoreframe.metrics import catalog

UNDEFINED = "-"
WHOLE_TABLE = "Whole table"
# Control codes, and the marks that reverse the direction of the text after them.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_TITLES = {"roc_auc": "ROC AUC", "mcc": "MCC", "npv": "NPV", "fpr": "FPR", "fnr": "FNR", "ks": "KS"}


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda code: code[0].encode("unicode_escape").decode(), text)


def metric_title(metric: str) -> str:
    if metric in catalog.COUNTS:
        return metric.upper()
    return _TITLES.get(metric, metric.replace("_", " ").capitalize())


def number(value: float | None, decimals: int = 4, sign: str = "") -> str:
    """Nothing but zero is shown as zero."""
    if value is None:
        return UNDEFINED
    if isinstance(value, int):
        return f"{value:,}"
    if 0 < abs(value) < 10**-decimals:
        return f"{value:{sign}.1e}"
    return f"{value:{sign},.{decimals}f}"


def key(value: Any) -> str:
    if value is None:
        return "(null)"
    return printable(str(value).lower() if isinstance(value, bool) else str(value)) or '""'


def keys_before(result: pl.DataFrame, first_output: str) -> list[str]:
    """The `by` keys of a table function's result."""
    leading = result.columns[: result.columns.index(first_output)]
    return [name for name in leading if name not in ("model", "grouped_by")]


def key_cells(result: pl.DataFrame, keys: Sequence[str]) -> list[list[str]]:
    """Each row's keys, with `(all)` for those that a total leaves out."""
    rows = zip(*(result[name] for name in keys), strict=True) if keys else [()] * result.height
    if "grouped_by" not in result.columns or "grouped_by" in keys:
        return [[key(value) for value in row] for row in rows]
    kept = {names: _named_in(names, keys) for names in result["grouped_by"].unique()}
    return [
        [
            key(value) if name in kept[names] else "(all)"
            for name, value in zip(keys, row, strict=True)
        ]
        for row, names in zip(rows, result["grouped_by"], strict=True)
    ]


def segment_names(result: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    names = [" / ".join(cells) or WHOLE_TABLE for cells in key_cells(result, keys)]
    return pl.Series("segment", names, pl.String)


def _named_in(grouped_by: str, keys: Sequence[str]) -> Sequence[str]:
    """A key's name may itself hold a comma. In long data, `model` is named too."""
    subsets = (some for size in range(len(keys), -1, -1) for some in combinations(keys, size))
    return next((some for some in subsets if ",".join(some) == grouped_by), grouped_by.split(","))
