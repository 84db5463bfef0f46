"""`html_report`: one page that opens with no network and holds no rows of the data."""

import os
from pathlib import Path
from typing import Any

from scoreframe.display import saving
from scoreframe.display.report.results import gather
from scoreframe.errors import needing_extra
from scoreframe.tables.arguments import Engine, Models, Names, WeightKind


def html_report(
    data: Any,
    label: str,
    scores: Models,
    path: str | os.PathLike[str],
    *,
    by: Names = (),
    weight: str | None = None,
    baseline: str | None = None,
    metrics: Names | None = None,
    threshold: float | None = 0.5,
    positive: Any = None,
    confidence: float = 0.95,
    weight_kind: WeightKind = "sampling",
    min_class_size: int = 10,
    title: str = "Model evaluation",
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> Path:
    """Write a report on these models to `path`, and return it. It needs the `plot` extra.

    It has the overall metrics with intervals, the weakest segments, the curves and a table of all
    segments. With `baseline`, it also shows where each of the other models is worse than that one.
    """
    with needing_extra("plot"):
        from scoreframe.display.report import page

    path = Path(path).expanduser()
    saving.require_writable(path, data)
    results = gather(
        data,
        label,
        scores,
        baseline,
        by,
        metrics,
        reading={
            "weight": weight,
            "positive": positive,
            "engine": engine,
            "memory_limit": memory_limit,
        },
        measuring={
            "threshold": threshold,
            "confidence": confidence,
            "weight_kind": weight_kind,
            "min_class_size": min_class_size,
        },
    )
    with saving.atomically(path) as draft:
        draft.write_text(page.render(results, title), encoding="utf-8")
    return path
