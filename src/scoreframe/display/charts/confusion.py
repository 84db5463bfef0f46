"""The confusion matrix as a heat map."""

import polars as pl

from scoreframe.display import text
from scoreframe.display.charts import common
from scoreframe.display.charts.common import Spec, field

_MOST_CLASSES = 30
_MOST_CLASSES_WITH_COUNTS = 12
_SIDES = ("actual", "predicted")


def confusion(result: pl.DataFrame) -> Spec:
    rows = common.rows_of(result, "confusion_matrix", [*_SIDES, "count"])
    varying = [name for name in ("segment", "model") if rows[name].n_unique() > 1] or ["model"]
    count = pl.col("count")
    rows = rows.with_columns(
        pl.col(_SIDES).cast(pl.String), panel=pl.concat_str(varying, separator=": ")
    ).with_columns(share=(count / count.sum().over("panel", "actual")).fill_nan(0))
    rows, notes = common.first(rows, "panel", common.MOST_PANELS, "The first {} matrices")

    by_size = rows.sort(count.sum().over("actual"), descending=True, maintain_order=True)
    largest, more_notes = common.first(by_size, "actual", _MOST_CLASSES, "The largest {} classes")
    shown = common.distinct(largest, "actual")
    rows = rows.filter(pl.col(side).is_in(shown) for side in _SIDES)
    names = common.labels(pl.Series(map(text.key, shown), dtype=pl.String))
    rows = rows.with_columns(pl.col(_SIDES).replace(shown, names))
    classes = common.distinct(rows, "actual")

    has_counts = len(classes) <= _MOST_CLASSES_WITH_COUNTS
    digits = len(f"{rows.select(count.max()).item() or 0:,.0f}")
    cell = max(8 * digits + 8, 160 // max(len(classes), 1)) if has_counts else 16
    view = {
        "width": {"step": cell},
        "height": {"step": min(cell, 56)},
        "encoding": {
            "x": field("predicted", "nominal", title="Predicted", scale={"domain": classes}),
            "y": field("actual", "nominal", title="Actual", scale={"domain": classes}),
        },
        "layer": [_cells(), _counts()] if has_counts else [_cells()],
    }
    if all(len(name) * 7 < cell for name in classes):
        view["encoding"]["x"]["axis"] = {"labelAngle": 0}  # type: ignore[index]
    models = common.distinct(rows, "model")
    title = f"Confusion matrix of {models[0]}" if len(models) == 1 else "Confusion matrix"
    if result["count"].dtype.is_float():
        notes.append("Weighted counts: sums of weights, not rows")
    return common.chart(rows, view, title, notes + more_notes, "panel")


def _cells() -> Spec:
    scale = {"domain": [0, 1], "range": ["#f3f7fb", "#08457e"]}
    legend = {"format": ".0%", "gradientLength": 100}
    return {
        "mark": {"type": "rect", "stroke": "white"},
        "encoding": {
            "color": field("share", title="Share of row", scale=scale, legend=legend),
            "tooltip": common.tooltip(_SIDES, ["count", "share"]),
        },
    }


def _counts() -> Spec:
    on_dark = {"test": "datum.share > 0.55", "value": "white"}
    return {
        "mark": {"type": "text", "fontSize": 12},
        "encoding": {
            "text": field("count", format=",.2~f"),
            "color": {"condition": on_dark, "value": "#1c2128"},
        },
    }
