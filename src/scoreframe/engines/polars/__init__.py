"""The Polars engine: a LazyFrame as the table that `compute` reduces."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from scoreframe.compute.table import Needs
from scoreframe.engines.polars.sweep import SortedSweep
from scoreframe.expr import columns
from scoreframe.expr.rules import Column


@dataclass(frozen=True)
class LazyTable:
    frame: pl.LazyFrame
    streams: bool = False  # whether to read the rows again, where holding them would be faster
    lib = pl

    def hold(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        return frame if self.streams else frame.collect().rechunk().lazy()

    def read(self, name: str, title: str, dtype: pl.DataType) -> Column:
        return columns.read(title, pl.col(name), dtype)

    def flag(self, condition: pl.Expr) -> pl.Expr:
        return condition.cast(pl.Int8)  # Polars sums these as Int64

    def passes(self, score: Column, threshold: float) -> pl.Expr:
        return columns.passes(score, threshold)

    def probability(self, score: Column) -> pl.Expr:
        return score.values.cast(pl.Float64)

    def logarithms(self, frame: pl.LazyFrame, names: Sequence[str]) -> pl.LazyFrame:
        return frame.with_columns(pl.col(name).log() for name in names)

    def sweep(
        self, rows: pl.LazyFrame, keys: Sequence[str], score: Column, needs: Needs
    ) -> SortedSweep:
        return SortedSweep.of(rows, keys, score, needs)

    def fetch(self, result: pl.LazyFrame) -> pl.DataFrame:
        return result.collect(engine="streaming")
