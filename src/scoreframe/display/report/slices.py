"""The search for weak slices that a report runs when it is given features."""

from collections.abc import Mapping
from typing import Any, cast

import polars as pl

from scoreframe.display.report.results import Results
from scoreframe.display.report.roles import only
from scoreframe.errors import InputError
from scoreframe.slices import Outcome, investigate


def search(results: Results) -> dict[str, Outcome]:
    """By candidate. Scores that are no probabilities are judged by their mistakes."""
    roles, settings = results.roles, results.settings
    if roles.features is None:
        return {}
    found = {}
    for name, model in roles.candidates.items():
        options: dict[str, Any] = {"baseline": only(roles.baseline)}
        if not _are_probabilities(results):
            options |= {"target": "error", "threshold": _shared_threshold(results, name)}
        found[name] = investigate(
            roles.source,
            only(roles.label),
            model,
            roles.features,
            positive=settings["positive"],
            confidence=settings["confidence"],
            **options,
        )
    return found


def _shared_threshold(results: Results, model: str) -> float | None:
    """The search cuts a model and its baseline at one number."""
    given, searched = results.settings["threshold"], [model, *results.roles.baseline]
    cuts = {given[name] for name in searched} if isinstance(given, Mapping) else {given}
    if len(cuts) > 1 or isinstance(cut := cuts.pop(), str):
        raise InputError(
            "scores that are not probabilities are searched for mistakes at one threshold; "
            "make threshold= one number, or leave features= out"
        )
    return cast("float | None", cut)


def _are_probabilities(results: Results) -> bool:
    if (curve := results.curves.get("pr")) is None:
        return False
    scores = curve["threshold"].cast(pl.Float64)  # the lowest and the highest among them
    return scores.is_between(0, 1).all() and not scores.is_in([0.0, 1.0]).all()
