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

# Each kind's function, its own arguments, and the first column of its points.
_CURVES: dict[str, tuple[Callable[..., pl.DataFrame], set[str], str]] = {
    "roc": (sf.roc_curve, {"max_points"}, "threshold"),
    "pr": (sf.pr_curve, {"max_points"}, "threshold"),
    "calibration": (sf.calibration_curve, {"bins", "strategy"}, "bin_low"),
}


def curve(
    *,
    data: options.Data,
    label: options.Label,
    score: options.Scores,
    common: options.Common,
    positive: options.Positive = None,
    kind: Annotated[
        Literal["roc", "pr", "calibration"],
        options.measuring("roc, pr or calibration.", metavar="NAME"),
    ] = "roc",
    max_points: Annotated[
        int | None, options.measuring("Thin each roc or pr curve to this many.", metavar="COUNT")
    ] = None,
    bins: Annotated[
        int | None, options.measuring("Calibration bins, 10 unless given.", metavar="COUNT")
    ] = None,
    strategy: Annotated[
        Literal["uniform", "quantile"] | None,
        options.measuring("Calibration bins: uniform (the default) or quantile.", metavar="NAME"),
    ] = None,
    destination: Destination,
) -> None:
    """The points of a ROC, precision-recall or calibration curve."""
    function, takes, first_output = _CURVES[kind]
    shaping: dict[str, Any] = {"max_points": max_points, "bins": bins, "strategy": strategy}
    given = {name: value for name, value in shaping.items() if value is not None}
    if stray := given.keys() - takes:
        raise InputError(f"--{min(stray).replace('_', '-')} does not apply to --kind {kind}")
    with reading(data, destination.output) as rows:
        result = function(rows, label, score, positive=positive, **vars(common), **given)
    destination.write(result, first_output)


def threshold(
    *,
    data: options.Data,
    label: options.Label,
    score: options.Scores,
    common: options.Common,
    positive: options.Positive = None,
    maximize: Annotated[
        str,
        options.measuring(f"One of {', '.join(catalog.of_kind('threshold'))}.", metavar="METRIC"),
    ] = "f1",
    at_least: Annotated[
        list[str] | None,
        options.measuring("A floor, as in precision=0.9. Repeat for more.", metavar="METRIC=X"),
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
            **vars(common),
        )
    destination.write(result, "threshold")
