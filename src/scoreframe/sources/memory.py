"""Polars, pandas and Arrow data. Arrow's buffers are shared, not copied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from scoreframe.errors import InputError
from scoreframe.sources.source import Selection, Source, Wanted, distinct_names, renamed


@dataclass(frozen=True)
class PolarsSource(Source):
    frame: pl.LazyFrame

    def columns(self) -> Sequence[str]:
        return self.schema().names()

    def schema(self) -> pl.Schema:
        return self.frame.collect_schema()

    def select(self, wanted: Mapping[str, Wanted]) -> Selection:
        return Selection.of(renamed(self.frame, wanted))


@dataclass(frozen=True)
class PandasSource(Source):
    frame: Any

    def columns(self) -> Sequence[str]:
        return [str(name) for name in self.frame.columns]

    def schema(self) -> pl.Schema:
        return pl.from_pandas(self.frame.head(0)).schema

    def select(self, wanted: Mapping[str, Wanted]) -> Selection:
        columns = {alias: self._converted(column.name) for alias, column in wanted.items()}
        return Selection.of(pl.LazyFrame(columns))

    def _converted(self, name: str) -> pl.Series:
        import pyarrow as pa

        values = self.frame.iloc[:, self.columns().index(name)]
        try:
            return pl.Series(pa.array(values, from_pandas=True))  # its NaN becomes null
        except pa.ArrowException as error:
            raise InputError(f"column {name!r} must hold values of one type: {error}") from None


class ArrowSource(Source):
    """A table or a stream. A stream can be read only once, so the columns first wanted are kept."""

    def __init__(self, data: Any) -> None:
        import pyarrow as pa

        self._batches = pa.RecordBatchReader.from_stream(data)
        self._kept: pl.DataFrame | None = None

    def columns(self) -> Sequence[str]:
        return list(self._batches.schema.names)

    def schema(self) -> pl.Schema:
        return pl.Schema(self._batches.schema)

    def select(self, wanted: Mapping[str, Wanted]) -> Selection:
        import pyarrow as pa

        if self._kept is None:
            names = distinct_names(wanted)
            schema = pa.schema(map(self._batches.schema.field, names))
            batches = (batch.select(names) for batch in self._batches)
            self._kept = pl.DataFrame(pa.Table.from_batches(batches, schema))
        return Selection.of(renamed(self._kept.lazy(), wanted))


@dataclass(frozen=True)
class DatasetSource(Source):
    dataset: Any

    def columns(self) -> Sequence[str]:
        return list(self.dataset.schema.names)

    def schema(self) -> pl.Schema:
        return pl.Schema(self.dataset.schema)

    def select(self, wanted: Mapping[str, Wanted]) -> Selection:
        # Arrow and Polars compare NaN differently, so Polars does any filtering.
        frame = pl.scan_pyarrow_dataset(self.dataset, allow_pyarrow_filter=False)
        rows = self.dataset.count_rows() if hasattr(self.dataset, "files") else None
        return Selection.of(renamed(frame, wanted), rows)
