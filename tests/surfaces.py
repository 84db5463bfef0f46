"""The ways a user reaches a result, behind one interface, so that a test is written once."""

from collections.abc import Callable, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cache, partial
from operator import attrgetter

import duckdb
import polars as pl
import pytest

import scoreframe as sf
from scoreframe import catalog


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def literal(value):
    """A Python argument as a person would type it in SQL."""
    match value:
        case None:
            return "NULL"
        case str():
            return "'" + value.replace("'", "''") + "'"
        case date():
            return f"DATE '{value}'"
        case float() if value != round(value, 6) or abs(value) > 1e9:
            return f"'{value}'::DOUBLE"  # a short one is typed bare, which makes it a DECIMAL
        case Mapping():
            pairs = (f"{literal(key)}: {literal(item)}" for key, item in value.items())
            return "MAP {" + ", ".join(pairs) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(literal, value)) + "]"
    return str(value)


@cache
def macro_connection():
    return sf.register(duckdb.connect())


def run_sql(query, data):
    """The result of `query`, which reads `data` as the table `t`."""
    connection = macro_connection()
    connection.register("t", pl.DataFrame(data).to_arrow())
    return connection.sql(query).pl()


@contextmanager
def native_error(error, match):
    """Expect an engine's own error, whose text has `scoreframe:` and then the message."""
    with pytest.raises(error, match=f"(?s)scoreframe:.*(?:{match})") as caught:
        yield caught


@dataclass(frozen=True)
class Engine:
    """Has every table function as a method: `engine.evaluate(data, "y", "s", by="g")`.

    `data` is a Polars DataFrame or a dict of columns. `sf.multiclass.evaluate` is spelt
    `multiclass_evaluate`, as in SQL.
    """

    name: str
    upload: Callable | None = None  # a warehouse's way to turn a DataFrame into its own table

    def __getattr__(self, function):
        if function.startswith("_"):
            raise AttributeError(function)
        return partial(self._macro if self.name == "sql" else self._function, function)

    def raises(self, match=""):
        """Expect the error that this engine gives for bad input."""
        if self.name == "sql":
            return native_error(duckdb.Error, match)
        return pytest.raises(sf.InputError, match=f"(?s){match}")

    def _function(self, function, data, *columns, **options):
        call = attrgetter(function.replace("multiclass_", "multiclass."))(sf)
        if self.upload:
            return call(self.upload(pl.DataFrame(data)), *columns, **options)
        return call(pl.DataFrame(data), *columns, engine=self.name, **options)

    def _macro(self, function, data, *columns, **options):
        named = [f"{name} := {literal(value)}" for name, value in options.items()]
        arguments = ", ".join([*map(literal, ("t", *columns)), *named])
        return run_sql(f"FROM sf_{function}({arguments})", data)


@dataclass(frozen=True)
class Surface:
    """Computes one binary metric: `surface("f1", data, "y", "s", threshold=0.5, weight="w")`.

    It takes an expression's arguments, so a threshold metric without `threshold` reads hard labels.
    The result is a number or None, and with `by="g"` a dict of them by key.
    """

    name: str
    engine: Engine | None = None

    def __call__(self, metric, data, label="y", score="s", *, by=None, **options):
        if self.engine:
            result = self._table(metric, data, label, score, by, options)
        elif self.name == "expression":
            result = self._expression(metric, data, label, score, by, options)
        else:
            result = self._aggregate(metric, data, label, score, by, options)
        if by is None:
            return result[metric].item()
        values = dict(result.select(pl.selectors.by_name(by, metric)).iter_rows())
        assert len(values) == result.height, "a segment has several rows"
        return values

    def raises(self, match=""):
        """Expect the error that this surface gives for bad input."""
        if self.engine:
            return self.engine.raises(match)
        error = pl.exceptions.PolarsError if self.name == "expression" else duckdb.Error
        return native_error(error, match)

    def _table(self, metric, data, label, score, by, options):
        if catalog.METRICS[metric].kind in ("count", "threshold"):
            options = {"threshold": None, **options}
        keys = [] if by is None else [by]
        return self.engine.evaluate(data, label, [score], by=keys, metrics=[metric], **options)

    def _expression(self, metric, data, label, score, by, options):
        if metric in catalog.COUNTS:
            value = sf.confusion(label, score, **options).struct.field(metric)
        else:
            value = getattr(sf, metric)(label, score, **options)
        frame = pl.DataFrame(data)
        if by is None:
            return frame.select(value)
        return frame.group_by(pl.selectors.by_name(by)).agg(value)

    def _aggregate(self, metric, data, label, score, by, options):
        named = [
            f"{name} := {quoted(value) if name == 'weight' else literal(value)}"
            for name, value in options.items()
            if value is not None
        ]
        arguments = ", ".join([quoted(label), quoted(score), *named])
        counts = metric in catalog.COUNTS
        value = f"sf_confusion({arguments}).{metric}" if counts else f"sf_{metric}({arguments})"
        key, grouping = ("", "") if by is None else (f"{quoted(by)},", f"GROUP BY {quoted(by)}")
        return run_sql(f"SELECT {key} {value} AS {quoted(metric)} FROM t {grouping}", data)
