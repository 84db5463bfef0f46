"""`scoreframe curve` and `scoreframe threshold`."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import polars as pl

import scoreframe as sf
from scoreframe.cli import options
from scoreframe.cli.data import reading
from scoreframe.cli.output import Destination
from scoreframe.errors import InputError
from scoreframe.metrics import catalog
from scoreframe.tables.arguments import WeightKind

# Each kind's function, its own arguments, and the first column of its points.
_CURVES: dict[str, tuple[Callable[..., pl.DataFrame], set[str], str]] = {
    "roc": (sf.roc_curve, {"max_points"}, "threshold"),
    "pr": (sf.pr_curve, {"max_points"}, "threshold"),
    "calibration": (
        sf.calibration_curve,
        {"bins", "strategy", "confidence", "weight_kind", "cluster"},
        "bin_low",
    ),
    "gains": (sf.gains_curve, {"bins"}, "threshold"),
}


def curve(
    *,
    data: options.Data,
    label: options.Label,
    score: options.Scores,
    common: options.Common,
    positive: options.Positive = None,
    kind: Annotated[
        Literal["roc", "pr", "calibration", "gains"],
        options.measuring("roc, pr, calibration or gains.", metavar="NAME"),
    ] = "roc",
    max_points: Annotated[
        int | None, options.measuring("Thin each roc or pr curve to this many.", metavar="COUNT")
    ] = None,
    bins: Annotated[
        int | None,
        options.measuring("Calibration or gains bins, 10 unless given.", metavar="COUNT"),
    ] = None,
    strategy: Annotated[
        Literal["uniform", "quantile"] | None,
        options.measuring("Calibration bins: uniform (the default) or quantile.", metavar="NAME"),
    ] = None,
    confidence: Annotated[
        float | None,
        options.measuring("Add calibration intervals at this level, as in 0.95.", metavar="LEVEL"),
    ] = None,
    weight_kind: Annotated[
        WeightKind | None,
        options.measuring("For intervals: sampling (the default) or frequency.", metavar="KIND"),
    ] = None,
    cluster: options.Cluster = None,
    destination: Destination,
) -> None:
    """The points of a ROC, precision-recall, calibration or gains curve."""
    function, takes, first_output = _CURVES[kind]
    shaping: dict[str, Any] = {"max_points": max_points, "bins": bins, "strategy": strategy}
    shaping |= {"confidence": confidence, "weight_kind": weight_kind, "cluster": cluster}
    given = {name: value for name, value in shaping.items() if value is not None}
    if stray := given.keys() - takes:
        raise InputError(f"--{min(stray).replace('_', '-')} does not apply to --kind {kind}")
    with reading(data, destination.output) as rows:
        result = function(rows, label, score, positive=positive, **vars(common), **given)
    destination.write(result, first_output, is_curve=True)


def threshold(
    *,
    data: options.Data,
    label: options.Label,
    score: options.Scores,
    common: options.Common,
    positive: options.Positive = None,
    maximize: Annotated[
        str,
        options.measuring(
            f"One of {options.spelt(catalog.of_kind('threshold'))}.", metavar="METRIC"
        ),
    ] = "f1",
    at_least: Annotated[
        list[str] | None,
        options.measuring("A floor, as in precision=0.9. Repeat for more.", metavar="METRIC=X"),
    ] = None,
    at_most: Annotated[
        list[str] | None,
        options.measuring("A ceiling, as in fpr=0.05. Repeat for more.", metavar="METRIC=X"),
    ] = None,
    costs: Annotated[
        list[str] | None,
        options.measuring(
            "Find the lowest total cost instead: the price of a tp, fp, fn or tn, as in fn=10. "
            "Repeat for more.",
            "--cost",
            "--costs",
            metavar="CELL=X",
        ),
    ] = None,
    destination: Destination,
) -> None:
    """The best threshold of each segment and model. Its figures are in-sample."""
    with reading(data, destination.output) as rows:
        result = sf.best_threshold(
            rows,
            label,
            score,
            positive=positive,
            maximize=maximize,
            at_least=options.by_metric("--at-least", at_least or []),
            at_most=options.by_metric("--at-most", at_most or []),
            costs=options.by_metric("--cost", costs, "CELL=NUMBER") if costs else None,
            **vars(common),
        )
    destination.write(result, "threshold")
