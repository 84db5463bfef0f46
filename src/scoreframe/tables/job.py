"""One call of a table function: the engine that computes it, and the shape of its result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from scoreframe.engines.polars import LazyTable
from scoreframe.engines.query import Evaluation, Query
from scoreframe.errors import InputError
from scoreframe.sources.source import Selection, Source
from scoreframe.tables import arguments
from scoreframe.tables.arguments import Engine, Totals

# Polars sorts in memory, so "auto" leaves longer files to DuckDB, which can spill to disk.
_ROWS_SORTED_IN_MEMORY = 20_000_000

Function = Callable[..., Any]  # one of `engines.sums`; DuckDB has another of the same name


@dataclass(frozen=True)
class Job:
    source: Source
    selection: Selection
    query: Query
    engine: Engine
    memory_limit: str | None
    models: Mapping[str, str]  # what the result calls each of the engine's models, in order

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
        if (engine := self._chosen_engine(sorts)) == "duckdb":
            from scoreframe.engines.duckdb import functions
            from scoreframe.engines.duckdb.table import DuckTable

            function = getattr(functions, function.__name__)
            table = DuckTable(table, self.memory_limit, rows_on_disk is not None, sorts)
        elif engine == "polars":
            table = LazyTable(table if home == "polars" else table.pl().lazy().cast(dtypes))
        with self.source.reading():
            return function(table, self.query, *options)

    def _chosen_engine(self, sorts: bool) -> str:
        home, rows = self.selection.home, self.selection.rows_on_disk or 0
        if home == "warehouse" and (self.engine != "auto" or self.memory_limit is not None):
            raise InputError(
                "a warehouse computes its own table, so engine= and memory_limit= do not apply; "
                "to use them, download the table yourself"
            )
        if self.engine != "auto":
            return self.engine
        is_large = sorts and rows > _ROWS_SORTED_IN_MEMORY
        return "duckdb" if is_large or self.memory_limit is not None else home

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
        keys = {self.query.names[key]: pl.col(key) for key in self.query.keys}
        leading = keys | {name: pl.col(name) for name in totals}
        # In long data, a key has taken this name.
        leading.setdefault("model", pl.lit(pl.Series(list(self.models.values()))).gather(model))
        return result.select(*(value.alias(name) for name, value in leading.items()), *columns)
