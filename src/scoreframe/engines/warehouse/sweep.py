"""The sweep in a warehouse, where one window over a huge segment would be one task's work.

The scores are cut into ranges, and each window covers one range of one segment. What a range needs
to know of the others arrives as one more row at its head, so there is no join, which would lose
null keys.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import narwhals as nw
import polars as pl

from scoreframe.compute.table import aggregate
from scoreframe.errors import InputError
from scoreframe.expr import rules
from scoreframe.expr.rules import Column

if TYPE_CHECKING:
    from scoreframe.engines.warehouse import WarehouseTable

ROWS_PER_RANGE = 1_000_000
_MOST_RANGES = 256


@dataclass(frozen=True)
class RangedSweep:
    table: "WarehouseTable"
    runs: Any
    keys: tuple[str, ...]
    score: Any  # the expression that gives a row's `score`
    is_split: bool

    @classmethod
    def of(
        cls, table: "WarehouseTable", rows: Any, keys: tuple[str, ...], column: Column
    ) -> "RangedSweep":
        score: Any = column.values
        if column.dtype.is_float():
            score = score.cast(nw.Float64) + 0.0  # which turns -0.0 into 0.0
        rows = rows.with_columns(score=score)
        runs = _runs(rows, keys, column.dtype)
        if edges := _edges(table, rows, keys):
            runs = runs.with_columns(range=_range(nw.col("score").cast(nw.Float64), edges))
        return cls(table, runs, keys, score, bool(edges))

    def accumulate(self, runs: Any, terms: Mapping[str, Any]) -> Any:
        runs, window = runs.with_columns(**terms), self.keys
        if self.is_split:
            runs, window = _with_heads(runs, self._sums_around(runs, list(terms))), self._range_keys
        # From the highest score down. A head has none, and comes first.
        order = ["is_head", "score"] if self.is_split else ["score"]
        runs = runs.with_columns(nw.col(*terms).cum_sum(reverse=True).over(*window, order_by=order))
        # A total that ends on the last running sum leaves exactly 0 below the last run.
        totals = {name: _over(nw.col(name).max(), window) for name in terms}
        if self.is_split:
            later = {name: nw.col(f"{name}_later").max().over(*window) for name in terms}
            totals = {name: totals[name] + later[name] for name in terms}
        runs = runs.with_columns(total.alias(f"{name}_total") for name, total in totals.items())
        return _without_heads(runs) if self.is_split else runs

    def with_highest(self, runs: Any, name: str, term: Any) -> Any:
        runs, highest = runs.with_columns(term.alias(name)), nw.col(name).max()
        if not self.is_split:
            return runs.with_columns(_over(highest, self.keys))
        heads = runs.group_by(self._range_keys).agg(highest).with_columns(_over(highest, self.keys))
        return _without_heads(
            _with_heads(runs, heads).with_columns(highest.over(*self._range_keys))
        )

    def spread(self, runs: Any, names: Mapping[str, str], rows: Any) -> Any:
        on = {}
        for key in self.keys:  # a null-safe comparison would keep PostgreSQL from hashing
            on[f"{key}_is_null"] = nw.col(key).is_null()
            on[f"{key}_filled"] = nw.col(key).fill_null(_any_value(self.table.dtypes[key]))
        terms = runs.select("score", **on, **{new: old for old, new in names.items()})
        return rows.with_columns(score=self.score, **on).join(terms, on=["score", *on])

    def fetch(self, result: Any) -> pl.DataFrame:
        return self.table.fetch(result)

    @property
    def _range_keys(self) -> tuple[str, ...]:
        return (*self.keys, "range")

    def _sums_around(self, runs: Any, names: Sequence[str]) -> Any:
        """For each range, the sums of those above it, and as `<name>_later` of those below."""

        def over(values: Any) -> Any:
            return values.over(*self.keys, order_by="range")

        later = [f"{name}_later" for name in names]
        return (
            runs.group_by(self._range_keys)
            .agg(nw.col(*names).sum())
            .with_columns(
                over(nw.col(*names).shift(1)).fill_null(0.0),
                over(nw.col(*names).shift(-1)).fill_null(0.0).name.suffix("_later"),
            )
            .with_columns(
                over(nw.col(*names).cum_sum()), over(nw.col(*later).cum_sum(reverse=True))
            )
        )


def _runs(rows: Any, keys: Sequence[str], dtype: pl.DataType) -> Any:
    flag = nw.col("is_positive").cast(nw.Float64)
    weight = nw.col("weight") if "weight" in rows.columns else flag.clip(1.0, 1.0)
    sides = {"positive": flag * weight, "negative": (1 - flag) * weight}
    score = nw.col("score")
    return (
        rows.group_by(*keys, "score")
        .agg(
            n=nw.len().cast(nw.Float64),
            lightest=weight.min(),
            **{side: part.sum() for side, part in sides.items()},
            **{f"{side}_squares": (part * weight).sum() for side, part in sides.items()},
        )
        .with_columns(threshold=score if dtype in rules.WIDE_INTEGERS else score.cast(nw.Float64))
    )


def _edges(table: "WarehouseTable", rows: Any, keys: Sequence[str]) -> list[float]:
    """Where to cut, from the highest score down. It balances the work, and changes no result."""
    sizes = aggregate(rows, keys, {"size": nw.len()})  # type: ignore[dict-item]
    size: Any = nw.col("size")
    largest, total = table.fetch(sizes.select(largest=size.max(), total=size.sum())).row(0)
    if (largest or 0) <= ROWS_PER_RANGE:
        return []
    ranges = min(math.ceil(total / ROWS_PER_RANGE), _MOST_RANGES)
    scores = rows.select(nw.col("score").cast(nw.Float64))
    found = table.native.quantiles(scores, "score", [n / ranges for n in range(1, ranges)])
    return sorted(filter(math.isfinite, set(found)), reverse=True)


def _range(score: Any, edges: Sequence[float], first: int = 0) -> Any:
    """How many of the edges lie above the score, by binary search."""
    if not edges:
        return nw.lit(first, nw.Int32)
    middle = len(edges) // 2
    above = _range(score, edges[:middle], first)
    below = _range(score, edges[middle + 1 :], first + middle + 1)
    return nw.when(score >= edges[middle]).then(above).otherwise(below)


def _with_heads(runs: Any, heads: Any) -> Any:
    parts = [runs.with_columns(is_head=nw.lit(0)), heads.with_columns(is_head=nw.lit(1))]
    return nw.concat(parts, how="diagonal")


def _without_heads(runs: Any) -> Any:
    return runs.filter(nw.col("is_head") == 0)


def _over(aggregated: Any, window: Sequence[str]) -> Any:
    return aggregated.over(*window) if window else aggregated


def _any_value(dtype: pl.DataType) -> Any:
    values = {
        pl.String: "",
        pl.Boolean: False,
        pl.Date: date.min,
        pl.Datetime: datetime(2000, 1, 1),
    }
    if dtype.is_numeric() or dtype == pl.Null:
        return 0
    if dtype.base_type() not in values:
        raise InputError(f"a warehouse cannot pair rows by a key of type {dtype}; cast it to text")
    return values[dtype.base_type()]
