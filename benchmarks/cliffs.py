"""`evaluate` on data of other shapes, at 1,000 segments."""

import polars as pl

from benchmarks.measure import heading, lead, race, row
from benchmarks.speed import evaluators
from benchmarks.workloads import EIGHT, binary

_KEY, _SCORE = pl.col("g"), pl.col("s0")
# Each shape's options for the workload, and the columns that then change.
SHAPES = {
    "text keys": ({}, {"g": pl.format("segment {}", _KEY)}),
    "90% of rows in one segment": ({}, {"g": _KEY * (pl.int_range(pl.len()) % 10 == 0)}),
    "balanced classes": ({"prevalence": 0.5}, {}),
    "Float32": ({}, {"s0": _SCORE.cast(pl.Float32)}),
    "negative scores (no losses)": ({}, {"s0": (_SCORE / (1 - _SCORE)).log()}),
    "100 distinct scores": ({}, {"s0": ((_SCORE * 100).floor() + 0.5) / 100}),
}
_ENTERED = ("scoreframe", "scoreframe in SQL", "polarbearings")


def run(rows):
    heading("Shape", *_ENTERED, "Lead over polarbearings", "The same in SQL")
    for shape, (options, changes) in SHAPES.items():
        frame = binary(rows, **options).with_columns(**changes)
        able = evaluators(frame, EIGHT[:6] if "no losses" in shape else EIGHT)
        tolerance = 1e-5 if shape == "Float32" else 1e-9  # the peer sums in Float32
        found = race(frame, {name: able[name] for name in _ENTERED}, tolerance)
        row(shape, *found.values(), *(lead(found, ours, "polarbearings") for ours in _ENTERED[:2]))
