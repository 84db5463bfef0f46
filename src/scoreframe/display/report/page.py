"""Lay a report's results out as HTML. Charts are drawn here, so the page needs no library."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
import vl_convert

from scoreframe.display import text
from scoreframe.display.charts import confusion, curves, intervals
from scoreframe.display.charts.common import Spec
from scoreframe.display.report.results import Results
from scoreframe.metrics import catalog
from scoreframe.tables.gate import gain

_CHARTED_SEGMENTS = 10
_LISTED_LOSSES = 20
_MOST_CELLS = 100_000  # of metrics in the table of segments, which keeps the page under 5 MB
_WHOLE = pl.col("grouped_by") == ""


def render(results: Results, title: str) -> str:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"number": text.number, "metric": text.metric_title, "key": text.key}
    whole = results.metrics.filter(_WHOLE)
    drawn = [getattr(curves, kind)(points) for kind, points in results.curves.items()]
    return pages.get_template("page.html").render(
        title=title,
        results=results,
        whole=_records(whole, results.keys),
        comparison=None if results.comparison is None else _comparison(results, results.comparison),
        segments=_segments(results) if results.keys else None,
        curves=[_svg(spec) for spec in drawn],
        confusion=_svg(confusion.confusion(_matrix(whole))),
    )


def _svg(spec: Spec) -> str:
    # Vega would copy each mark's data into its ARIA label.
    config = {**spec["config"], "aria": False, "font": "Helvetica, Arial, sans-serif"}
    return vl_convert.vegalite_to_svg({**spec, "config": config}, allowed_base_urls=[])


def _records(rows: pl.DataFrame, keys: Sequence[str]) -> list[dict[str, Any]]:
    outputs = rows.select(rows.columns[len(keys) :]).iter_rows(named=True)
    cells = text.key_cells(rows, keys)
    return [row | {"segment": segment} for row, segment in zip(outputs, cells, strict=True)]


def _comparison(results: Results, rows: pl.DataFrame) -> dict[str, Any]:
    parts = rows.filter(~_WHOLE)
    worse = parts.filter(verdict="worse").sort(gain())
    return {
        "metric": rows["metric"][0],
        "candidates": [
            row | {"verdicts": dict(own["verdict"].value_counts().rows()), "segments": own.height}
            for row in _records(rows.filter(_WHOLE), results.keys)
            for own in [parts.filter(model=row["model"])]
        ],
        "worse": _records(worse.head(_LISTED_LOSSES), results.keys),
        "unlisted": max(worse.height - _LISTED_LOSSES, 0),
        "chart": _svg(intervals.comparison(rows, _CHARTED_SEGMENTS)) if parts.height else None,
    }


def _segments(results: Results) -> dict[str, Any]:
    parts, metric = results.metrics.filter(~_WHOLE), catalog.main_metric(results.rates)
    models = results.metrics["model"].n_unique()
    count = parts.height // models
    listed = min(count, _MOST_CELLS // (len(results.rates) + len(results.keys)) // models)
    size = (pl.col("n") + pl.col("n_missing")).rank("ordinal", descending=True).over("model")

    # Without an interval, a segment has too few rows, or too perfect a score, to be called weak.
    sure = parts.filter(pl.col(f"{metric}_low").is_not_null())
    ranked = sure if sure.height else parts.drop_nulls(metric)
    is_falling = catalog.METRICS[metric].better == "lower"
    weakest = ranked.sort(metric, descending=is_falling).unique(
        "model", keep="first", maintain_order=True
    )
    charted = pl.concat([ranked, results.metrics.filter(_WHOLE)])
    return {
        "metric": metric,
        "count": count,
        "listed": listed,
        "unranked": count - ranked.select(pl.selectors.by_name(results.keys)).unique().height,
        "weakest": _records(weakest, results.keys),
        "chart": _svg(intervals.segments(charted, metric, _CHARTED_SEGMENTS)),
        "rows": _records(parts.filter(size <= listed), results.keys),
    }


def _matrix(whole: pl.DataFrame) -> pl.DataFrame:
    """The four counts, in the shape of `confusion_matrix`'s result."""
    cells = {
        "tn": ("negative", "negative"),
        "fp": ("negative", "positive"),
        "fn": ("positive", "negative"),
        "tp": ("positive", "positive"),
    }
    return pl.concat(
        whole.select("model", actual=pl.lit(actual), predicted=pl.lit(predicted), count=cell)
        for cell, (actual, predicted) in cells.items()
    )
