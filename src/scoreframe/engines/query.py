"""What a table function asks of an engine, with every argument already checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from scoreframe import catalog


@dataclass(frozen=True)
class Query:
    """The columns to read. Engines name the segment keys `key_0`, `key_1`... in their results."""

    label: str
    models: tuple[str, ...]
    by: tuple[str, ...]
    weight: str | None
    schema: Mapping[str, pl.DataType]  # every column to read, and no other
    positive: Any = None  # already of the label's kind: text, number, Boolean or date

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(f"key_{position}" for position in range(len(self.by)))


# The keys that define one set of result rows. The first grouping has all keys; totals follow.
Grouping = tuple[str, ...]


@dataclass(frozen=True)
class Evaluation:
    metrics: tuple[str, ...]
    threshold: float | None = None  # None: the models are hard labels
    confidence: float | None = None
    weight_kind: Literal["sampling", "frequency"] = "sampling"
    min_class_size: int = 10
    margins: Mapping[str, float] = field(default_factory=dict)  # `compare` has one per metric

    def needs(self, *kinds: catalog.Kind) -> bool:
        return any(catalog.METRICS[name].kind in kinds for name in self.metrics)


@dataclass(frozen=True)
class Goal:
    """What `best_threshold` looks for."""

    maximize: str
    at_least: Mapping[str, float]

    @property
    def reported(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(("precision", "recall", self.maximize, *self.at_least)))


@dataclass(frozen=True)
class Binning:
    bins: int
    strategy: Literal["uniform", "quantile"]
