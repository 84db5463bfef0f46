"""The types and checks of the arguments that several table functions take."""

import math
from collections.abc import Sequence
from itertools import combinations
from numbers import Real
from typing import Any, Literal

import polars as pl

from scoreframe import errors
from scoreframe.compute.query import Evaluation, Grouping
from scoreframe.errors import InputError
from scoreframe.expr import rules
from scoreframe.metrics import catalog

Names = str | Sequence[str]
Models = str | Sequence[str] | pl.Expr
Engine = Literal["auto", "polars", "duckdb"]
Totals = Literal["overall", "margins", "cube"]
WeightKind = Literal["sampling", "frequency"]


def names(argument: str, given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    listed = tuple(given) if hasattr(given, "__iter__") and not isinstance(given, str) else (given,)
    for name in listed:
        if not isinstance(name, str):
            raise InputError(f"{argument} takes names as text, not {type(name).__name__}")
    errors.require_distinct(argument, listed)
    return listed


def one_name(argument: str, given: Any) -> str:
    if not isinstance(given, str):
        raise InputError(f"{argument} must be one column's name, not {type(given).__name__}")
    return given


def metrics(given: Names) -> tuple[str, ...]:
    if not (listed := names("metrics", given)):
        raise InputError("metrics is empty; name at least one")
    for name in listed:
        if name == "fbeta":
            raise InputError("'fbeta' needs beta=, so it is only an expression: use sf.fbeta")
        if name not in catalog.METRICS:
            raise errors.unknown_name("metric", name, catalog.METRICS)
    return listed


def number(argument: str, value: Any, *, least: float = -math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{argument} is {value!r}, but must be a finite number")
    if float(value) < least:
        raise InputError(f"{argument} is {value!r}, but must be >= {least}")
    return float(value)


def evaluation(
    chosen: tuple[str, ...],
    threshold: float | None,
    confidence: float | None,
    weight_kind: WeightKind,
    min_class_size: int,
) -> Evaluation:
    rules.require_threshold(threshold)
    if confidence is not None and not 0 < number("confidence", confidence) < 1:
        raise InputError(f"confidence is {confidence!r}, but must be between 0 and 1, such as 0.95")
    errors.require_choice("weight_kind", weight_kind, ("sampling", "frequency"))
    errors.require_count("min_class_size", min_class_size, least=0)
    return Evaluation(chosen, threshold, confidence, weight_kind, min_class_size)


def groupings(keys: Grouping, totals: Totals | None) -> list[Grouping]:
    """From the finest to the whole table."""
    errors.require_choice("totals", totals, (None, "overall", "margins", "cube"))
    sizes = {None: [], "overall": [0], "margins": [1, 0], "cube": range(len(keys), -1, -1)}[totals]
    return list(dict.fromkeys([keys, *(some for n in sizes for some in combinations(keys, n))]))
