"""The few steps that Narwhals lacks, in each library's own terms."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import polars as pl

SERIAL_WINDOWS = {"postgres"}  # one process runs them, however they are partitioned


class Spark:
    def select(self, table: Any, names: Mapping[str, str]) -> Any:
        """These columns, each under its alias. By position, since Spark parses a name."""
        numbered = table.toDF(*(f"column_{n}" for n in range(len(table.columns))))
        return nw.from_native(numbered).select(
            **{alias: f"column_{table.columns.index(name)}" for alias, name in names.items()}
        )

    def schema(self, table: Any) -> pl.Schema:
        from pyspark.sql.pandas.types import to_arrow_schema

        return pl.Schema(to_arrow_schema(table.schema, timezone="UTC"))

    def logarithms(self, frame: Any, names: Sequence[str]) -> Any:
        return frame.with_columns(nw.col(*names).log())

    def quantiles(self, frame: Any, name: str, shares: list[float]) -> list[float]:
        return list(frame.to_native().approxQuantile(name, shares, shares[0] / 4))

    def to_arrow(self, frame: Any) -> Any:
        return frame.to_native().toArrow()


class Ibis:
    def select(self, table: Any, names: Mapping[str, str]) -> Any:
        columns = {alias: table[name] for alias, name in names.items()}
        as_text = {
            alias: column.cast("string")
            for alias, column in columns.items()
            if column.type().is_uuid() or column.type().is_unknown()  # such as an enum
        }
        return nw.from_native(table.select(**(columns | as_text)))

    def schema(self, table: Any) -> pl.Schema:
        return pl.Schema(table.schema().to_pyarrow())

    def logarithms(self, frame: Any, names: Sequence[str]) -> Any:
        # Narwhals names a base, which makes PostgreSQL compute in NUMERIC.
        table = frame.to_native()
        return nw.from_native(table.mutate(**{name: table[name].ln() for name in names}))

    def quantiles(self, frame: Any, name: str, shares: list[float]) -> list[float]:
        """None from a backend that gains nothing from ranges, or has no such function."""
        from ibis.expr.operations import ApproxQuantile

        table = frame.to_native()
        backend = table.get_backend()
        if backend.name in SERIAL_WINDOWS or not backend.has_operation(ApproxQuantile):
            return []
        # One by one, since Snowflake takes no list of them.
        edges = {f"edge_{n}": table[name].approx_quantile(share) for n, share in enumerate(shares)}
        found = self.to_arrow(nw.from_native(table.aggregate(**edges)))
        return [column[0].as_py() for column in found.columns]

    def to_arrow(self, frame: Any) -> Any:
        return frame.to_native().to_pyarrow()


Native = Spark | Ibis
