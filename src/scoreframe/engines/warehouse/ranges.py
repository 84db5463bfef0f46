"""Where to cut the scores, so that no task of a warehouse gets the whole of a huge segment."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw

from scoreframe.compute.table import aggregate

if TYPE_CHECKING:
    from scoreframe.engines.warehouse import WarehouseTable

ROWS_PER_RANGE = 1_000_000
MOST_RANGES = 256
SERIAL_WINDOWS = {"postgres", "sqlite", "mysql"}  # one process runs them, however they are cut


def edges(table: "WarehouseTable", rows: Any, keys: Sequence[str]) -> list[float]:
    """Where to cut, from the highest score down. It balances the work, and changes no result."""
    if table.native.dialect in SERIAL_WINDOWS:
        return []
    sizes = aggregate(rows, keys, {"size": nw.len()})  # type: ignore[dict-item]
    size: Any = nw.col("size")
    largest, total = table.fetch(sizes.select(largest=size.max(), total=size.sum())).row(0)
    if (largest or 0) <= ROWS_PER_RANGE:
        return []
    ranges = min(math.ceil(total / ROWS_PER_RANGE), MOST_RANGES)
    scores = rows.select(nw.col("score").cast(nw.Float64))
    found = table.native.quantiles(
        scores, "score", [round(n / ranges, 3) for n in range(1, ranges)]
    )
    return sorted(filter(math.isfinite, set(found)), reverse=True)


def position(score: Any, edges: Sequence[float], first: int = 0) -> Any:
    """How many of the edges lie above the score, by binary search."""
    if not edges:
        return nw.lit(first, nw.Int32)
    middle = len(edges) // 2
    above = position(score, edges[:middle], first)
    below = position(score, edges[middle + 1 :], first + middle + 1)
    return nw.when(score >= edges[middle]).then(above).otherwise(below)
