"""`scoreframe report`."""

import sys
from pathlib import Path
from typing import Annotated

import scoreframe as sf
from scoreframe.cli import options
from scoreframe.cli.data import opened
from scoreframe.errors import InputError


def report(
    data: options.Data,
    label: options.Label,
    score: options.Scores,
    baseline: Annotated[
        str | None, options.column("Show where the models are worse than this one.", metavar="COL")
    ] = None,
    by: options.By = None,
    weight: options.Weight = None,
    positive: options.Positive = None,
    metrics: options.Metrics = None,
    threshold: options.Threshold = "0.5",
    confidence: options.Confidence = 0.95,
    weight_kind: options.WeightKind = "sampling",
    min_class_size: options.MinClassSize = 10,
    table: options.Table = None,
    query: options.Query = None,
    engine: options.Engine = "auto",
    memory_limit: options.MemoryLimit = None,
    title: Annotated[
        str, options.writing("The page's heading.", metavar="TEXT")
    ] = "Model evaluation",
    output: Annotated[Path, options.writing("The .html file.", metavar="FILE")] = Path(
        "report.html"
    ),
) -> None:
    """One HTML file to share, which opens with no network."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output {output.name!r} must end in .html")
    with opened(data, table, query, output) as rows:
        sf.html_report(
            rows,
            label,
            score,
            output,
            baseline=baseline,
            by=by or (),
            weight=weight,
            positive=positive,
            metrics=metrics,
            threshold=options.threshold(threshold),
            confidence=confidence,
            weight_kind=weight_kind,
            min_class_size=min_class_size,
            title=title,
            engine=engine,
            memory_limit=memory_limit,
        )
    print(f"wrote {str(output)!r}", file=sys.stderr)
