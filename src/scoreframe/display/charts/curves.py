"""ROC, precision-recall and calibration curves: a line per model, and a panel per segment."""

import polars as pl

from scoreframe.display.charts import common
from scoreframe.display.charts.common import Spec, field

_SIZE = 270  # pixels
_DIAGONAL = common.guide(x=0, y=0, x2=1, y2=1)
_CURVE = ("segment", "model")


def roc(result: pl.DataFrame) -> Spec:
    rows = common.rows_of(result, "roc_curve", ["threshold", "fpr", "tpr"])
    axes = _axes(fpr="False positive rate", tpr="True positive rate")
    return _curves(rows, "ROC curve", axes, {"type": "line"}, _DIAGONAL)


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
    axes = _axes(recall="Recall", precision="Precision")
    return _curves(rows, "Precision-recall curve", axes, mark, baseline)


def calibration(result: pl.DataFrame) -> Spec:
    columns = ["bin_low", "bin_high", "n", "mean_score", "positive_rate"]
    rows = common.rows_of(result, "calibration_curve", columns)
    axes = _axes(mean_score="Mean score", positive_rate="Share of positives")
    return _curves(rows, "Calibration", axes, {"type": "line", "point": True}, _DIAGONAL)


def _axes(**titles: str) -> Spec:
    return {
        channel: field(name, title=title, scale={"domain": [0, 1]}, axis={"tickCount": 5})
        for channel, (name, title) in zip("xy", titles.items(), strict=True)
    }


def _curves(rows: pl.DataFrame, title: str, axes: Spec, mark: Spec, guide: Spec) -> Spec:
    rows, notes = common.first(rows, "segment", common.MOST_PANELS, "The first {} segments")
    x, y = axes["x"]["field"], axes["y"]["field"]
    rows = _visible(rows.drop_nulls([x, y]), x, y).with_row_index("step")
    numbers = [name for name in rows.columns if name not in (*_CURVE, "step")]
    lines = {
        "mark": {**mark, "strokeWidth": 1.75, "strokeJoin": "round"},
        "encoding": {
            **axes,
            **common.by_model(common.distinct(rows, "model"), "strokeDash"),
            "order": field("step"),
            "tooltip": common.tooltip(["model"], numbers),
        },
    }
    view = {"width": _SIZE, "height": _SIZE, "layer": [lines, guide]}
    return common.chart(rows, view, title, notes, "segment")


def _visible(rows: pl.DataFrame, x: str, y: str) -> pl.DataFrame:
    """Of each line's points within one column of pixels: the first, last, lowest and highest."""
    ends = (0, pl.len() - 1, pl.col(y).arg_min(), pl.col(y).arg_max())
    shows = pl.any_horizontal(pl.int_range(pl.len()) == end for end in ends)
    finite = pl.selectors.float().replace([float("inf"), float("-inf")], None)  # JSON has none
    return rows.filter(shows.over(*_CURVE, (pl.col(x) * _SIZE).floor())).with_columns(finite)
