"""Another source's rows, each score replaced by the number of thresholds that it passes.

A curve of such steps is short at any size of data, and exact at every one of the thresholds.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from scoreframe.engines.duckdb.text import literal
from scoreframe.engines.polars import LazyTable
from scoreframe.expr import rules
from scoreframe.sources.source import Selection, Source, Wanted


@dataclass(frozen=True)
class SteppedSource(Source):
    """It is made for one call, whose columns are chosen and computed already."""

    source: Source
    selection: Selection
    names: Mapping[str, str]  # the user's, by the engines'
    thresholds: Sequence[float]  # ascending, and under 2^53 in size

    def columns(self) -> Sequence[str]:
        return self.schema().names()

    def schema(self) -> pl.Schema:
        return pl.Schema({name: self.selection.dtypes[alias] for alias, name in self.names.items()})

    def reading(self) -> AbstractContextManager[None]:
        return self.source.reading()

    def select(self, wanted: Mapping[str, Wanted]) -> Selection:
        found = self.selection
        scores = {name: dtype for name, dtype in found.dtypes.items() if name.startswith("model_")}
        dtypes = {**found.dtypes, **dict.fromkeys(scores, pl.Int32())}
        if found.home == "duckdb":
            steps = ", ".join(f"{self._sql(*score)} AS {score[0]}" for score in scores.items())
            return found._replace(data=found.data.project(f"* REPLACE ({steps})"), dtypes=dtypes)
        table = LazyTable(found.data) if found.home == "polars" else found.data
        frame = table.frame.with_columns(self._expression(table, *each) for each in scores.items())
        data = frame if found.home == "polars" else replace(table, frame=frame, dtypes=dtypes)
        return found._replace(data=data, dtypes=dtypes)

    def _sql(self, name: str, dtype: pl.DataType) -> str:
        def choose(threshold: float, above: Any, below: Any) -> str:
            cut = literal(float(rules.cut_for(dtype, threshold)))
            return f"if({name}::DOUBLE >= {cut}, {above}, {below})"

        return f"if({name} IS NULL, NULL, {self._search(choose, 0, len(self.thresholds))})"

    def _expression(self, table: Any, name: str, dtype: pl.DataType) -> Any:
        lib, score = table.lib, table.read(name, name, dtype)

        def choose(threshold: float, above: Any, below: Any) -> Any:
            return lib.when(table.passes(score, threshold)).then(above).otherwise(below)

        step = self._search(choose, 0, len(self.thresholds))
        return lib.when(~lib.col(name).is_null()).then(step).cast(lib.Int32).alias(name)

    def _search(self, choose: Callable[[float, Any, Any], Any], least: int, most: int) -> Any:
        """A binary search as nested conditions, for a step known to lie between these two."""
        if least == most:
            return least
        middle = (least + most) // 2
        above, below = self._search(choose, middle + 1, most), self._search(choose, least, middle)
        return choose(self.thresholds[middle], above, below)
