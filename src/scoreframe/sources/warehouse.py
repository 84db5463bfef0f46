"""A PySpark DataFrame or an Ibis table, whose rows stay where they are."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from scoreframe.errors import needing_extra
from scoreframe.sources.source import Selection, Source, Wanted


class WarehouseSource(Source):
    def __init__(self, table: Any, *, is_spark: bool) -> None:
        with needing_extra("spark" if is_spark else "ibis"):
            from scoreframe.engines.warehouse import native
        self._native = native.Spark(table) if is_spark else native.Ibis(table)

    def columns(self) -> Sequence[str]:
        return list(self._native.source.columns)

    def schema(self) -> pl.Schema:
        aliases = {f"column_{n}": name for n, name in enumerate(self.columns())}
        dtypes = self._native.schema(self._native.select(aliases)).dtypes()
        return pl.Schema(zip(self.columns(), dtypes, strict=True))

    def select(self, wanted: Mapping[str, Wanted]) -> Selection:
        from scoreframe.engines.warehouse import WarehouseTable

        names = {alias: column.name for alias, column in wanted.items()}
        table = WarehouseTable.of(self._native, names)
        return Selection(table, "warehouse", table.dtypes)
