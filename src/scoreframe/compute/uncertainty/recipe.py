"""Columns to add to a table, each a formula of those before it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from scoreframe.metrics.formula import Formula


@dataclass(frozen=True)
class Recipe:
    purpose: str
    columns: Mapping[str, Formula]

    def stages(self) -> Iterator[dict[str, Formula]]:
        """The columns in batches, of which none reads another of its own batch."""
        stage: dict[str, Formula] = {}
        for name, formula in self.columns.items():
            if stage.keys() & formula.names:
                yield stage
                stage = {}
            stage[name] = formula
        yield stage

    @cached_property
    def _expressions(self) -> list[list[pl.Expr]]:
        return [
            [formula.expression().alias(name) for name, formula in stage.items()]
            for stage in self.stages()
        ]

    def __call__(self, table: pl.DataFrame) -> pl.DataFrame:
        lazy = table.lazy()
        for stage in self._expressions:
            lazy = lazy.with_columns(stage)
        return lazy.collect(engine="in-memory", optimizations=pl.QueryOptFlags.none())
