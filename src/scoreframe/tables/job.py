"""One call of a table function: the engine that computes it, and the shape of its result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from scoreframe.compute.query import Evaluation, Query
from scoreframe.engines.polars import LazyTable
from scoreframe.errors import InputError
from scoreframe.sources.source import Selection, Source
from scoreframe.tables import arguments
from scoreframe.tables.arguments import Engine, Totals

# A little over the most that Polars was measured to need when it sorts: bytes for each row.
_ROW_BYTES, _CELL_BYTES = 80, 32

Function = Callable[..., Any]  # one of `compute`; DuckDB has another of the same name


@dataclass(frozen=True)
class Job:
    source: Source
    selection: Selection
    query: Query
    engine: Engine
    memory_limit: str | None
    models: Mapping[str, str]  # what the result calls each of the engine's models, in order
    restored: Mapping[str, pl.Expr] = field(default_factory=dict)  # keys, from their stand-ins

    def run(
        self,
        function: Function,
        options: Sequence[Any],
        columns: Sequence[str],
        order: Sequence[pl.Expr] = (),
        *,
        sorts: bool,
    ) -> pl.DataFrame:
        """The keys, `model` and these columns. `order` sorts the rows of one segment and model."""
        self._require_room_for(columns)
        return self._shaped(self._computed(function, options, sorts), [], columns, order)

    def run_by_grouping(
        self,
        function: Function,
        evaluation: Evaluation,
        totals: Totals | None,
        columns: Sequence[str],
        order: Sequence[pl.Expr] = (),
    ) -> pl.DataFrame:
        """As `run`, for the segments and their totals, which `grouped_by` tells apart."""
        groupings = arguments.groupings(self.query.keys, totals)
        self._require_room_for([*columns, "grouped_by"] if totals else columns)
        parts = self._computed(function, [evaluation, groupings], evaluation.needs("ranking"))
        if totals is None:
            return self._shaped(parts[0], [], columns, order)
        labelled = (
            part.with_columns(
                grouping=position,
                grouped_by=pl.lit(",".join(self.query.names[key] for key in keys)),
            )
            for position, (part, keys) in enumerate(zip(parts, groupings, strict=True))
        )
        return self._shaped(pl.concat(labelled, how="diagonal"), ["grouped_by"], columns, order)

    def _computed(self, function: Function, options: Sequence[Any], sorts: bool) -> Any:
        table, home, dtypes, rows_on_disk = self.selection
        engine, memory_limit = self._plan(sorts)
        is_on_disk = rows_on_disk is not None
        if engine == "duckdb":
            from scoreframe.engines.duckdb import functions
            from scoreframe.engines.duckdb.table import DuckTable

            function = getattr(functions, function.__name__)
            table = DuckTable(table, memory_limit, is_on_disk, sorts)
        elif engine == "polars":
            frame = table if home == "polars" else table.pl().lazy().cast(dtypes)
            table = LazyTable(frame, streams=is_on_disk and not sorts)
        with self.source.reading():
            return function(table, self.query, *options)

    def _plan(self, sorts: bool) -> tuple[str, str | None]:
        """The engine, and its memory limit."""
        home, rows = self.selection.home, self.selection.rows_on_disk or 0
        if home == "warehouse" and (self.engine != "auto" or self.memory_limit is not None):
            raise InputError(
                "a warehouse computes its own table, so engine= and memory_limit= do not apply; "
                "to use them, download the table yourself"
            )
        if self.memory_limit is not None:
            return "duckdb", self.memory_limit
        if self.engine != "auto":
            return self.engine, None
        if sorts and rows:
            from scoreframe.engines.duckdb.connections import usable_memory

            if rows * (_ROW_BYTES + _CELL_BYTES * len(self.query.dtypes)) > usable_memory():
                # Polars cannot spill a sort to disk. DuckDB can, but overshoots its limit.
                return "duckdb", f"{usable_memory() // 2}B"
        return home, None

    def _require_room_for(self, columns: Sequence[str]) -> None:
        taken = [*columns, "model"] if len(self.models) > 1 else columns
        for key in self.query.keys:
            if (name := self.query.names[key]) in taken:
                raise InputError(f"the key {name!r} clashes with an output column; rename it")

    def _shaped(
        self,
        result: pl.DataFrame,
        totals: Sequence[str],
        columns: Sequence[str],
        order: Sequence[pl.Expr],
    ) -> pl.DataFrame:
        model = pl.col("model").cast(pl.Enum(list(self.models))).to_physical()
        ordering = [
            *map(pl.col, self.query.keys),
            *([pl.col("grouping")] if totals else []),
            *([model] if len(self.models) > 1 else []),
            *order,
        ]
        if ordering:
            result = result.sort(ordering, nulls_last=True, maintain_order=True)
        keys = {
            self.query.names[key]: self.restored.get(key, pl.col(key)) for key in self.query.keys
        }
        leading = keys | {name: pl.col(name) for name in totals}
        # In long data, a key has taken this name.
        leading.setdefault("model", pl.lit(pl.Series(list(self.models.values()))).gather(model))
        return result.select(*(value.alias(name) for name, value in leading.items()), *columns)
