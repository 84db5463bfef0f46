"""Each model's weakest segment, among those that have rows enough to tell."""

from typing import NamedTuple

import polars as pl

from scoreframe.display import weakness
from scoreframe.display.report.results import Results
from scoreframe.display.report.tables import Record


class Weakest(NamedTuple):
    model: str
    row: Record | None
    thin: int  # segments that have a value, but too few rows to be ranked
    lower: Record | None  # the largest of those whose value is weaker still


def by_model(results: Results, metric: str) -> list[Weakest]:
    ranked = weakness.ranked(results.parts, metric, results.settings["min_class_size"])
    models = [*results.candidates, *filter(None, [results.baseline])]
    return [_weakest(model, ranked.filter(model=model)) for model in models]


def _weakest(model: str, ranked: pl.DataFrame) -> Weakest:
    solid, thin = ranked.filter(is_thin=False), ranked.filter(is_thin=True)
    if solid.is_empty():
        return Weakest(model, None, thin.height, None)
    lower = thin.filter(pl.col("strength") < solid["strength"][0]).top_k(1, by="n").to_dicts()
    return Weakest(model, solid.row(0, named=True), thin.height, lower[0] if lower else None)
