"""A value with its interval for each segment, the worst at the top."""

import polars as pl

from scoreframe import errors
from scoreframe.display import text
from scoreframe.display.charts import common
from scoreframe.display.charts.common import Spec, field
from scoreframe.metrics import catalog
from scoreframe.tables.gate import gain

MOST_SEGMENTS = 30
_VERDICTS = {
    "worse": ("#D55E00", "triangle-down"),
    "better": ("#0072B2", "triangle-up"),
    "equivalent": ("#009E73", "square"),
    "unclear": ("#6b727c", "circle"),
    "untested": ("#b8bdc6", "cross"),
}


def segments(result: pl.DataFrame, metric: str | None, most: int = MOST_SEGMENTS) -> Spec:
    rows = common.rows_of(result, "evaluate", ["n", "n_missing"])
    outputs = result.columns[result.columns.index("n") :]
    available = [name for name in outputs if name in catalog.METRICS]
    metric = metric or catalog.main_metric(available)
    if metric not in available:
        raise errors.unknown_name("metric", metric, available)
    ends = {end: result.get_column(f"{metric}_{end}", default=None) for end in ("low", "high")}
    rows = rows.with_columns(value=result[metric], **ends, is_whole=_is_whole(result))
    models, has_parts = common.distinct(rows, "model"), not rows["is_whole"].all()
    overall = pl.col("value").filter("is_whole").first().over("model")
    rows = rows.with_columns(overall=overall).filter(~pl.col("is_whole") if has_parts else True)

    is_falling = catalog.METRICS[metric].better == "lower"
    undefined = rows["segment"].n_unique() - rows.drop_nulls("value")["segment"].n_unique()
    ranked = rows.drop_nulls("value").sort("value", descending=is_falling, maintain_order=True)
    rows, notes = common.first(ranked, "segment", most, "The weakest {} segments")
    if undefined:
        notes.append(f"Undefined in {undefined:,} more")
    guides = []
    colours = common.by_model(models, "shape")
    if has_parts and rows["overall"].count():
        notes.append("Dashed: the whole table")
        whole = {"x": field("overall", aggregate="mean"), "color": colours["color"]}
        guides = [{"mark": {"type": "rule", **common.GUIDE}, "encoding": whole}]
    title = text.metric_title(metric)
    view = _dots(rows, "value", title, models, colours, guides)
    return common.chart(rows, view, f"{title} by segment", notes)


def comparison(result: pl.DataFrame, most: int = MOST_SEGMENTS) -> Spec:
    columns = ["metric", "n", "difference", "low", "high", "q_value", "verdict"]
    rows = common.rows_of(result, "compare", columns).with_columns(is_whole=_is_whole(result))
    titles = {name: text.metric_title(name) for name in common.distinct(rows, "metric")}
    rows = rows.with_columns(panel=pl.format("{}: {}", "model", pl.col("metric").replace(titles)))
    rows, notes = common.first(rows, "panel", common.MOST_PANELS, "The first {} comparisons")
    panels = common.distinct(rows, "panel")
    ranked = rows.drop_nulls("difference").sort(
        ~pl.col("is_whole"), pl.col("verdict") != "worse", pl.col("verdict") == "untested", gain()
    )
    whole = ranked.filter("is_whole").with_columns(segment=pl.lit(text.WHOLE_TABLE))
    parts, more = common.first(
        ranked.filter(is_whole=False), "segment", most, "The worst {} segments"
    )
    rows = pl.concat([whole, parts])

    present = [verdict for verdict in _VERDICTS if verdict in rows["verdict"]]
    styles = {
        channel: field(
            "verdict",
            "nominal",
            title=None,
            legend={"orient": "bottom"},
            scale={"domain": present, "range": [_VERDICTS[name][position] for name in present]},
        )
        for position, channel in enumerate(("color", "shape"))
    }
    view = _dots(rows, "difference", "Candidate minus baseline", [], styles, [common.guide(x=0)])
    rows = rows.sort(pl.col("panel").cast(pl.Enum(panels)), maintain_order=True)
    title = panels[0] if len(panels) == 1 else "Difference from the baseline"
    spec = common.chart(rows, view, title, notes + more, "panel")
    return (
        spec | {"resolve": {"scale": {"x": "independent"}}, "columns": 2}
        if "facet" in spec
        else spec
    )


def _is_whole(result: pl.DataFrame) -> pl.Series | bool:
    return result["grouped_by"] == "" if "grouped_by" in result.columns else False


def _dots(
    rows: pl.DataFrame, value: str, title: str, models: list[str], styles: Spec, guides: list[Spec]
) -> Spec:
    order = {"domain": common.distinct(rows, "segment")}
    place = {
        "y": field(
            "segment", "nominal", title=None, scale=order, axis={"ticks": False, "labelPadding": 8}
        )
    }
    if len(models) > 1:
        place["yOffset"] = field("model", "nominal", scale={"domain": models})
    axis: Spec = {"title": title, "scale": {"zero": False}, "axis": {"tickCount": 6}}
    details = common.tooltip(["segment", "model"], [value, "low", "high", "n"])
    bars = {**place, "x": field("low", **axis), "x2": {"field": "high"}, "color": styles["color"]}
    dots = {**place, "x": field(value, **axis), **styles, "tooltip": details}
    layers = [{"mark": {"type": "rule", "strokeWidth": 1.5}, "encoding": bars}]
    return {
        "width": 380,
        "height": max(20, 8 * len(models) + 10) * max(len(order["domain"]), 1),
        "layer": [
            *(layers if rows["low"].count() else []),
            {"mark": {"type": "point", "filled": True, "size": 55, "opacity": 1}, "encoding": dots},
            *guides,
        ],
    }
