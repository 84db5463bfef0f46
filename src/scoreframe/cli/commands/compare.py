"""`scoreframe compare`, and its gate."""

import sys
from typing import Annotated, Literal

import typer

import scoreframe as sf
from scoreframe.cli import options
from scoreframe.cli.data import reading
from scoreframe.cli.output import Destination
from scoreframe.display.text import printable
from scoreframe.metrics import catalog
from scoreframe.tables import arguments
from scoreframe.tables.arguments import number
from scoreframe.tables.gate import Gate

_STATUS = {"passed": 0, "failed": 1, "cannot tell": 3}
_gating = options.in_panel("Gate")


def compare(
    *,
    data: options.Data,
    label: options.Label,
    baseline: Annotated[str, options.column("The scores to compare with.", metavar="COL")],
    candidate: Annotated[
        list[str], options.column("A candidate's scores. Repeat for more.", metavar="COL")
    ],
    common: options.Common,
    positive: options.Positive = None,
    metrics: Annotated[
        list[str] | None,
        options.metric_names(f"roc_auc unless given. Any of {', '.join(catalog.PAIRED)}."),
    ] = None,
    threshold: options.Threshold = "0.5",
    confidence: options.Confidence = 0.95,
    margin: Annotated[
        list[str] | None,
        options.measuring(
            "A difference too small to matter: 0.01, or roc_auc=0.01 for each metric.",
            metavar="NUMBER",
        ),
    ] = None,
    totals: options.Totals = None,
    uncertainty: options.Uncertainty,
    gate: Annotated[
        Literal["no-worse", "non-inferior"] | None,
        _gating(
            "no-worse or non-inferior. Exits 0 (passed), 1 (failed) or 3 (cannot tell).",
            metavar="KIND",
        ),
    ] = None,
    min_coverage: Annotated[
        float,
        _gating(
            "The share of all rows that tested segments must hold.", min=0, max=1, metavar="SHARE"
        ),
    ] = 0.9,
    max_missing: Annotated[
        float,
        _gating(
            "The share of the baseline's rows that a candidate may lack.",
            min=0,
            max=1,
            metavar="SHARE",
        ),
    ] = 0.0,
    destination: Destination,
) -> None:
    """Test candidates against a baseline in each segment, and gate a release."""
    metrics = metrics or ["roc_auc"]
    margins = arguments.margins(options.margin(margin), metrics)
    limits = number("--min-coverage", min_coverage), number("--max-missing", max_missing)
    with reading(data, destination.output) as rows:
        result = sf.compare(
            rows,
            label,
            baseline,
            candidate,
            positive=positive,
            metrics=metrics,
            threshold=options.threshold(threshold),
            confidence=confidence,
            margin=margins,
            totals=totals or ("overall" if gate else None),
            **vars(uncertainty),
            **vars(common),
        )
    if gate is None:
        destination.write(result, "metric")
        return

    decision = Gate(gate, margins, *limits).decide(result, ",".join(common.by or ()))
    if destination.output is not None:  # the file has every row, the terminal those that decided
        destination.write(result, "metric")
        destination = Destination("table", None)
    destination.write(decision.rows, "metric")
    verdict = f"gate {decision.outcome}: {printable(decision.reason)}"
    if destination.is_table:
        print(f"\n{verdict}")
    else:
        print(verdict, file=sys.stderr)
    raise typer.Exit(_STATUS[decision.outcome])
