"""Rewrite an Ibis query so that every database computes the same numbers from it.

Ibis takes a fraction for a Float64 and `/` for true division, but the SQL that it writes leaves
both to the database. Mending that here, just before a query runs, spares `compute` from knowing.
"""

import itertools
import math
import sys
from functools import reduce
from typing import Any

import ibis
import ibis.expr.datatypes as dt
import ibis.expr.operations as ops

_WIDEST_POWER = 62  # of two, in a BIGINT
_BRANCHES = {
    ops.SearchedCase: ("results", "default"),
    ops.IfElse: ("true_expr", "false_null_expr"),
    ops.Coalesce: ("arg",),
    ops.Greatest: ("arg",),
    ops.Least: ("arg",),
}


def rewritten(query: Any, source: Any, dialect: str) -> Any:
    """`source` is the user's own expression within the query, and stays as they wrote it."""

    def rewrite(node: Any, arguments: dict[str, Any] | None) -> Any:
        if isinstance(node, ops.ApproxQuantile | ops.ApproxMultiQuantile) and arguments:
            arguments["quantile"] = node.quantile  # must be a plain literal, and need not be exact
        node = _rewrite(node.copy(**arguments) if arguments else node, dialect)
        if dialect == "sqlite" and _has_window(node):  # its parser overflows on deep subqueries
            return node.to_expr().alias(f"scoreframe_{next(numbers)}").op()
        return node

    own, numbers = source.op(), itertools.count()
    return query.op().replace(rewrite, filter=lambda node: node != own).to_expr()


def _rewrite(node: Any, dialect: str) -> Any:
    match node:
        case ops.Literal(value=float(value)) if math.isfinite(value):
            return _exactly(value)
        case ops.Divide():  # Snowflake and MySQL would round a quotient of integers
            return ops.Divide(_float(node.left), _float(node.right))
        case _ if type(node) in _BRANCHES and node.dtype.is_floating():
            # ClickHouse has no common type for a wide integer and a float.
            return node.copy(
                **{name: _float(getattr(node, name)) for name in _BRANCHES[type(node)]}
            )
        case ops.IsNan() if dialect in ("sqlite", "mysql"):  # which cannot store it
            return ops.NotEquals(node.arg, node.arg)
        case ops.IsInf() if dialect in ("sqlite", "mysql"):
            return ops.Greater(ops.Abs(node.arg), _exactly(sys.float_info.max))
        case ops.Lag(offset=ops.Literal(value=int(offset))) if offset < 0:  # which few accept
            return ops.Lead(node.arg, -offset, node.default)
        case ops.SortKey() if dialect == "postgres":
            # Where nulls go never matters to us, and this order is the one that a GROUP BY leaves.
            return node.copy(nulls_first=not node.ascending)
        case ops.Sum(arg=ops.Multiply(), where=None) if dialect == "postgres":
            # It computes a term again for each class's sum, which need not visit the other's rows.
            return _filtered_by_flag(node)
        case ops.WindowFunction(func=ops.Lead()) if dialect == "postgres":
            return node.copy(
                end=ops.WindowBoundary(0, preceding=False)
            )  # which it ignores, but shares one pass with the running sums
        case ops.WindowFunction() if dialect == "bigquery":
            return node.copy(group_by=tuple(map(_without_float, node.group_by)))
    return node


def _filtered_by_flag(total: Any) -> Any:
    """A sum of products that start with a flag, as a sum over the flagged rows."""
    first = total.arg
    factors: list[Any] = []
    while isinstance(first, ops.Multiply):
        first, factors = first.left, [first.right, *factors]
    if not (isinstance(first, ops.Cast) and first.arg.dtype.is_boolean()):
        return total
    return ops.Sum(reduce(ops.Multiply, factors), where=first.arg)


def _has_window(node: Any) -> bool:
    return isinstance(node, ops.Project) and node.find_below(ops.WindowFunction, filter=ops.Value)


def _exactly(value: float) -> Any:
    """A float as a whole number times a power of two, which no step rounds.

    Trino, Snowflake and MySQL read `0.1` as a decimal, and ClickHouse and SQLite can misread the
    last digit of '0.1'.
    """
    fraction, power = math.frexp(value)
    whole, power = int(fraction * 2**53), power - 53
    while whole % 2 == 0 and power < 0:
        whole, power = whole // 2, power + 1
    number, scale = _float(ibis.literal(whole).op()), ops.Multiply if power > 0 else ops.Divide
    for remaining in range(abs(power), 0, -_WIDEST_POWER):
        number = scale(number, _float(ibis.literal(2 ** min(remaining, _WIDEST_POWER)).op()))
    return number


def _float(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_float, value))
    return value if value.dtype.is_float64() else ops.Cast(value, dt.float64)


@ibis.udf.scalar.builtin(name="format")  # type: ignore[untyped-decorator]
def _format(template: str, value: float) -> str:  # type: ignore[empty-body]
    """BigQuery's printf."""


def _without_float(key: Any) -> Any:
    """BigQuery partitions by no float. Seventeen digits tell any two apart."""
    return _format("%.16e", key.to_expr()).op() if key.dtype.is_floating() else key
