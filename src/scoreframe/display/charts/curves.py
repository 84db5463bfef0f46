"""ROC, precision-recall and gains curves: a line per model, and a panel per segment."""

import polars as pl

from scoreframe.display.charts import common, scales
from scoreframe.display.charts.common import Spec, field

SIZE = 270  # pixels
_DIAGONAL = common.guide(x=0, y=0, x2=1, y2=1)
_CURVE = ("segment", "model")


def roc(result: pl.DataFrame) -> Spec:
    rows = common.rows_of(result, "roc_curve", ["threshold", "fpr", "tpr"])
    x, y = scales.share("fpr", "False positive rate"), scales.share("tpr", "True positive rate")
    return _curves(rows, "ROC curve", x, y, {"type": "line"}, _DIAGONAL)


def pr(result: pl.DataFrame) -> Spec:
    rows = common.rows_of(result, "pr_curve", ["threshold", "recall", "precision"])
    # At the lowest threshold every row is called positive, so precision is the share of positives.
    rows = rows.with_columns(prevalence=pl.col("precision").last().over(_CURVE))
    opening = rows.unique(_CURVE, keep="first", maintain_order=True)
    rows = pl.concat([opening.with_columns(pl.col("recall") * 0), rows])
    baseline = {
        "mark": {"type": "rule", **common.GUIDE},
        "encoding": {"y": field("prevalence", aggregate="mean")},
    }
    mark = {"type": "line", "interpolate": "step-before"}  # the steps that average precision sums
    halfway = pl.col("precision").filter(pl.col("recall") >= 0.5).max()
    highest, typical = rows.select(highest=pl.max("precision"), typical=halfway).fill_null(1).row(0)
    x = scales.share("recall", "Recall")
    y = scales.share("precision", "Precision", highest, typical)
    return _curves(rows, "Precision-recall curve", x, y, mark, baseline)


def gains(result: pl.DataFrame) -> Spec:
    columns = ["threshold", "selection_rate", "recall", "precision", "lift"]
    rows = common.rows_of(result, "gains_curve", columns)
    opening = rows.unique(_CURVE, maintain_order=True).select(
        *_CURVE, pl.col("selection_rate", "recall") * 0
    )
    rows = pl.concat([opening, rows], how="diagonal")
    x = scales.share("selection_rate", "Share selected, highest scores first")
    y = scales.share("recall", "Share of positives found")
    return _curves(rows, "Cumulative gains", x, y, {"type": "line", "point": True}, _DIAGONAL)


def _curves(rows: pl.DataFrame, title: str, x: Spec, y: Spec, mark: Spec, guide: Spec) -> Spec:
    rows, notes = common.first(rows, "segment", common.MOST_PANELS, "The first {} segments")
    plotted = x["field"], y["field"]
    rows = _visible(rows.drop_nulls(plotted), *plotted).with_row_index("step")
    numbers = [name for name in rows.columns if name not in (*_CURVE, "step")]
    lines = {
        "mark": {**mark, "strokeWidth": 1.75, "strokeJoin": "round"},
        "encoding": {
            "x": x,
            "y": y,
            **common.by_model(common.distinct(rows, "model"), "strokeDash"),
            "order": field("step"),
            "tooltip": common.tooltip(["model"], numbers),
        },
    }
    view = {"width": SIZE, "height": SIZE, "layer": [lines, guide]}
    return common.chart(rows, view, title, notes, "segment")


def _visible(rows: pl.DataFrame, x: str, y: str) -> pl.DataFrame:
    """Of each line's points within one column of pixels: the first, last, lowest and highest."""
    ends = (0, pl.len() - 1, pl.col(y).arg_min(), pl.col(y).arg_max())
    shows = pl.any_horizontal(pl.int_range(pl.len()) == end for end in ends)
    finite = pl.selectors.float().replace([float("inf"), float("-inf")], None)  # JSON has none
    return rows.filter(shows.over(*_CURVE, (pl.col(x) * SIZE).floor())).with_columns(finite)
