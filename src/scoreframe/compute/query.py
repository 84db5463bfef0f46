"""What a table function asks of an engine, with every argument already checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from scoreframe.expr import rules
from scoreframe.metrics import catalog


@dataclass(frozen=True)
class Query:
    """The columns to read.

    Engines never see users' names, which may be anything. They call the columns `label`,
    `weight`, `model_0`..., `probability_0`... and `key_0`..., in their results too.
    """

    names: Mapping[str, str]  # the user's name for each
    dtypes: Mapping[str, pl.DataType]
    model_role: str  # what errors call a model's column
    positive: Any = None  # from `rules.coded_like`

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name.startswith("key_"))

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name.startswith("model_"))

    @property
    def is_weighted(self) -> bool:
        return "weight" in self.names

    def title(self, column: str) -> str:
        role = self.model_role if column in self.models else column.partition("_")[0]
        return f"{role} {self.names[column]!r}"

    def column(self, name: str) -> rules.Column:
        """For the rules that need only its type."""
        return rules.Column(self.title(name), pl.col(name), self.dtypes[name])


def threshold_dtype(query: Query) -> pl.DataType:
    """Float64 holds every score exactly, apart from the widest integers."""
    first, *others = (query.dtypes[model] for model in query.models)
    is_wide = first in rules.WIDE_INTEGERS and all(other == first for other in others)
    return first if is_wide else pl.Float64()


# The keys that define one set of result rows. The first grouping has all keys; totals follow.
Grouping = tuple[str, ...]


@dataclass(frozen=True)
class Evaluation:
    metrics: tuple[str, ...]
    threshold: float | None = 0.5  # None: the models are hard labels
    confidence: float | None = None
    weight_kind: Literal["sampling", "frequency"] = "sampling"
    min_class_size: int = 10
    margins: Mapping[str, float] = field(default_factory=dict)  # `compare` has one per metric

    def needs(self, *kinds: catalog.Kind) -> bool:
        return any(catalog.METRICS[name].kind in kinds for name in self.metrics)

    @property
    def reads_hard_labels(self) -> bool:
        return self.threshold is None and self.needs("count", "threshold")


@dataclass(frozen=True)
class Goal:
    """What `best_threshold` looks for."""

    maximize: str
    at_least: Mapping[str, float]

    @property
    def reported(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(("precision", "recall", self.maximize, *self.at_least)))


@dataclass(frozen=True)
class Classes:
    """How the multiclass functions read labels and predictions."""

    dtype: pl.DataType  # in which they are compared
    fixed: tuple[Any, ...] | None = None  # `classes=`, of that type


@dataclass(frozen=True)
class Classifier:
    """One model of `multiclass.evaluate`, by the engines' names for its columns."""

    prediction: str | None
    probabilities: Mapping[Any, str]  # by class

    @property
    def columns(self) -> list[str]:
        return [*self.probabilities.values(), *filter(None, [self.prediction])]


MAX_CELLS = 20_000_000  # in one `confusion_matrix` result


@dataclass(frozen=True)
class Binning:
    bins: int
    strategy: Literal["uniform", "quantile"]
