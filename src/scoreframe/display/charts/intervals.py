"""A value with its interval for each segment, a row each."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from scoreframe.display import text
from scoreframe.display.charts import common
from scoreframe.display.charts.common import Spec, field


class Layout(NamedTuple):
    segments: int = 30  # the most that are shown
    width: int = 380  # pixels, without the labels
    label: int = 40  # characters


def is_whole(result: pl.DataFrame) -> pl.Series | bool:
    return result["grouped_by"] == "" if "grouped_by" in result.columns else False


def labelled(rows: pl.DataFrame, value: str, layout: Layout, remark: pl.Expr) -> pl.DataFrame:
    """Adds each row's `label`, and its `description`, which ends in `remark`."""
    said = []
    for row in rows.with_columns(remark=remark).iter_rows(named=True):
        decimals, sign = text.decimals_for([row[value]]), "+" if value == "difference" else ""
        ends = text.interval(row["low"], row["high"], decimals, sign) or "no interval"
        said.append(
            f"{row['segment']}, {row['model']}: {text.number(row[value], decimals, sign)} "
            f"({ends}) on {row['n']:,} rows{row['remark']}"
        )
    return rows.with_columns(
        label=common.labels(rows["segment"], layout.label),
        description=pl.Series(said, dtype=pl.String),
    )


def view(
    rows: pl.DataFrame,
    value: str,
    title: str,
    layout: Layout,
    styles: Spec,
    guides: Sequence[Spec],
    models: Sequence[str] = (),
) -> Spec:
    """`rows` are `labelled`, and in order. Each of the `models` has its own line in a row."""
    order = {"domain": common.distinct(rows, "label")}
    names = {"ticks": False, "labelPadding": 8, "maxExtent": 1000}
    place = {"y": field("label", "nominal", title=None, scale=order, axis=names)}
    if len(models) > 1:
        place["yOffset"] = field("model", "nominal", scale={"domain": models})
    axis: Spec = {
        "title": title,
        "scale": {"zero": False},
        "axis": {"tickCount": layout.width // 60},
    }
    details = common.tooltip(["segment", "model"], [value, "low", "high", "n"])
    bars = {**place, "x": field("low", **axis), "x2": {"field": "high"}, "color": styles["color"]}
    layers = [{"mark": {"type": "rule", "strokeWidth": 1.5}, "encoding": bars}]
    return {
        "width": layout.width,
        "height": max(20, 8 * len(models) + 10) * max(len(order["domain"]), 1),
        "layer": [
            *(layers if rows["low"].count() else []),
            common.dots(**place, x=field(value, **axis), **styles, tooltip=details),
            *guides,
        ],
    }
