"""Python values, and calls of the macros, as SQL text."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from scoreframe.compute.query import Query

INPUT = "_sf_input"  # the table that calls read


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: Any) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value)
        case Integral():
            return str(int(value))
        case Real():
            return f"'{float(value)!r}'::DOUBLE"
        case Mapping():
            pairs = (f"{literal(str(key))}: {literal(item)}" for key, item in value.items())
            return "MAP {" + ", ".join(pairs) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(literal, value)) + "]"
    return "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def request(query: Query, models: Sequence[str], keys: Sequence[str], table: str = INPUT) -> str:
    """The macros' form of a query, with the user's names for its errors to show."""
    weight, cluster = (name if name in query.names else None for name in ("weight", "cluster"))
    given = table, "label", list(models), list(keys), weight, query.positive, cluster, query.names
    return f"_sf_request({', '.join(map(literal, given))})"


def built(text: str, request: str) -> str:
    """Run the query that a `_sql` macro builds, in which `r` is the request."""
    return f"FROM query([{text} FOR r IN [{request}]][1])"
