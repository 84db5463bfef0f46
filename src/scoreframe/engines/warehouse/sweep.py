"""The sweep in a warehouse, where one window over a huge segment would be one task's work.

The scores are cut into ranges, and each window covers one range of one segment. What a range needs
to know of the others arrives as one more row at its head, so there is no join, which would lose
null keys.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import polars as pl

from scoreframe.engines.warehouse import ranges
from scoreframe.errors import InputError
from scoreframe.expr import rules
from scoreframe.expr.rules import Column

if TYPE_CHECKING:
    from scoreframe.engines.warehouse import WarehouseTable

_FILLERS: Mapping[Any, Any] = {
    pl.Null: 0,
    pl.String: "",
    pl.Boolean: False,
    pl.Date: date(2000, 1, 1),
    pl.Datetime: datetime(2000, 1, 1),
}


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
        if edges := ranges.edges(table, rows, keys):
            runs = runs.with_columns(range=ranges.position(nw.col("score").cast(nw.Float64), edges))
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

    def below(self, runs: Any, terms: Mapping[str, Any]) -> Any:
        runs, window = runs.with_columns(**terms), self.keys
        if self.is_split:
            later = {name: f"{name}_later" for name in terms}
            heads = self._sums_around(runs, list(terms)).select(*self._range_keys, **later)
            runs, window = _with_heads(runs, heads), self._range_keys
        # From the lowest score up. A head has none, and comes first.
        lower = nw.col(*terms).shift(1).over(*window, order_by="score").fill_null(0.0)
        summed = nw.col(*terms).cum_sum().over(*window, order_by="score")
        runs = runs.with_columns(lower).with_columns(summed)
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
        for key in self.keys:
            on[f"{key}_kind"], on[f"{key}_filled"] = _joinable(nw.col(key), self.table.dtypes[key])
        terms = runs.select("score", **on, **{new: old for old, new in names.items()})
        return rows.with_columns(score=self.score, **on).join(terms, on=["score", *on])

    def fetch(self, result: Any) -> pl.DataFrame:
        return self.table.fetch(result)

    @property
    def _range_keys(self) -> tuple[str, ...]:
        return (*self.keys, "range")

    def _sums_around(self, runs: Any, names: Sequence[str]) -> Any:
        """For each range, the sums of those above it, and as `<name>_later` of those below."""

        def over(values: Any, order: str) -> Any:
            return values.over(*self.keys, order_by=order)

        later = [f"{name}_later" for name in names]
        return (
            runs.group_by(self._range_keys)
            .agg(nw.col(*names).sum())
            .with_columns(upward=nw.col("range") * -1)  # few databases take a negative shift
            .with_columns(
                over(nw.col(*names).shift(1), "range").fill_null(0.0),
                over(nw.col(*names).shift(1), "upward").fill_null(0.0).name.suffix("_later"),
            )
            .with_columns(
                over(nw.col(*names).cum_sum(), "range"), over(nw.col(*later).cum_sum(), "upward")
            )
            .drop("upward")
        )


def _runs(rows: Any, keys: Sequence[str], dtype: pl.DataType) -> Any:
    flag, score, n = nw.col("is_positive"), nw.col("score"), nw.len().cast(nw.Float64)
    tied = rows.group_by(*keys, "score")
    if "weight" in rows.columns:
        weight = nw.col("weight")
        sides = {"positive": flag * weight, "negative": (1 - flag) * weight}
        runs = tied.agg(
            n=n,
            lightest=weight.min(),
            **{side: part.sum() for side, part in sides.items()},
            **{f"{side}_squares": (part * weight).sum() for side, part in sides.items()},
        )
    else:
        positive, negative = nw.col("positive"), nw.col("n") - nw.col("positive")
        runs = tied.agg(n=n, positive=flag.sum().cast(nw.Float64)).with_columns(
            negative=negative,
            lightest=nw.lit(1.0),
            positive_squares=positive,
            negative_squares=negative,
        )
    threshold = score if dtype in rules.WIDE_INTEGERS else score.cast(nw.Float64)
    return runs.with_columns(threshold=threshold)


def _with_heads(runs: Any, heads: Any) -> Any:
    parts = [runs.with_columns(is_head=nw.lit(0)), heads.with_columns(is_head=nw.lit(1))]
    return nw.concat(parts, how="diagonal")


def _without_heads(runs: Any) -> Any:
    return runs.filter(nw.col("is_head") == 0)


def _over(aggregated: Any, window: Sequence[str]) -> Any:
    return aggregated.over(*window) if window else aggregated


def _joinable(key: Any, dtype: pl.DataType) -> tuple[Any, Any]:
    """Two columns that are equal where keys are, null and NaN among them.

    A null-safe comparison would keep PostgreSQL from hashing.
    """
    if dtype.is_float():
        kind = nw.when(key.is_null()).then(1).otherwise(nw.when(key.is_nan()).then(2).otherwise(0))
        return kind, nw.when(kind == 0).then(key).otherwise(0.0)
    filler = 0 if dtype.is_numeric() else _FILLERS.get(dtype.base_type())
    if filler is None:
        raise InputError(f"a warehouse cannot pair rows by a key of type {dtype}; cast it to text")
    return key.is_null(), key.fill_null(filler)
