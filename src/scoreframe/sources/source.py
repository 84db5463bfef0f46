"""What every kind of input provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, NamedTuple

import polars as pl

from scoreframe.expr.columns import named


class Wanted(NamedTuple):
    """A column to read. Its role decides its type in a file that has only text."""

    name: str
    role: Literal["key", "class", "number", "time"]


class Selection(NamedTuple):
    """The wanted columns, under the engines' names."""

    data: Any
    home: Literal["polars", "duckdb", "warehouse"]  # `data` is a LazyFrame, relation or `Table`
    dtypes: Mapping[str, pl.DataType]
    rows_on_disk: int | None = None  # None unless the data is in files

    @classmethod
    def of(cls, frame: pl.LazyFrame, rows_on_disk: int | None = None) -> "Selection":
        return cls(frame, "polars", frame.collect_schema(), rows_on_disk)


class Source(ABC):
    @abstractmethod
    def columns(self) -> Sequence[str]: ...

    @abstractmethod
    def schema(self) -> pl.Schema:
        """Only a selector needs the type of every column."""

    @abstractmethod
    def select(self, wanted: Mapping[str, Wanted]) -> Selection: ...

    def reading(self) -> AbstractContextManager[None]:
        """Words the errors of a source that is read while the metrics are computed."""
        return nullcontext()


def renamed(frame: pl.LazyFrame, wanted: Mapping[str, Wanted]) -> pl.LazyFrame:
    return frame.select(named(column.name).alias(alias) for alias, column in wanted.items())


def distinct_names(wanted: Mapping[str, Wanted]) -> list[str]:
    return list(dict.fromkeys(column.name for column in wanted.values()))
