"""How time follows the rows on each surface, and the fixed costs."""

from functools import partial
from operator import attrgetter

import duckdb

import scoreframe as sf
from benchmarks import contenders, workloads
from benchmarks.measure import heading, race, row, timed

_ROUNDS, _SECONDS = 3, attrgetter("seconds")
SURFACES = {
    "`evaluate` on Polars, eight": contenders.evaluate,
    "`evaluate` on DuckDB, eight": partial(contenders.evaluate, engine="duckdb"),
    "`sf.roc_auc`": contenders.expression,
    "`sf_evaluate`, AUC": contenders.table_macro,
    "`sf_roc_auc`": contenders.aggregate_macro,
}


def _best_of_rounds(frames):
    """The sizes take turns, so that a slow minute on a shared machine does not pass for growth."""
    rounds = [[race(frame, SURFACES, None) for frame in frames] for _ in range(_ROUNDS)]
    return [
        {name: min((found[name] for found in races), key=_SECONDS) for name in SURFACES}
        for races in zip(*rounds, strict=True)
    ]


def run(rows):
    sizes = (rows // 10, rows)
    heading("Surface", "Segments", *(f"{size:,} rows" for size in sizes), "Growth")
    for segments in (0, 1000):
        small, large = _best_of_rounds([workloads.binary(size, segments) for size in sizes])
        for name in SURFACES:
            growth = f"{large[name].seconds / small[name].seconds:.1f}x"
            row(name, f"{segments:,}" if segments else "none", small[name], large[name], growth)

    heading("Fixed cost", "Time")
    for title, *call in (
        ("`evaluate`, 1,000 rows", sf.evaluate, workloads.binary(1000, 0), "y", "s0"),
        (
            "the same by 10 segments",
            partial(sf.evaluate, by="g"),
            workloads.binary(1000, 10),
            "y",
            "s0",
        ),
        ("`register`", lambda: sf.register(duckdb.connect())),
    ):
        seconds = min(timed(*call).seconds for _ in range(_ROUNDS))
        row(title, f"{seconds * 1000:.1f} ms")
