"""Calibration: a dot per bin of scores, as large as the bin, on its interval."""

import polars as pl

from scoreframe.display import text
from scoreframe.display.charts import common, scales
from scoreframe.display.charts.common import Spec, field
from scoreframe.display.charts.curves import SIZE

_AREAS = [5, 70]  # square pixels, of an empty bin and of the largest


def calibration(result: pl.DataFrame) -> Spec:
    columns = ["bin_low", "bin_high", "n", "mean_score", "positive_rate"]
    rows = common.rows_of(result, "calibration_curve", columns).with_columns(
        pl.Series(
            end, result.get_column(f"positive_rate_{end}", default=[None] * result.height)
        ).cast(pl.Float64)
        for end in ("low", "high")
    )
    rows, notes = common.first(rows, "segment", common.MOST_PANELS, "The first {} segments")
    rows = rows.with_columns(description=_descriptions(rows))
    has_intervals = bool(rows["low"].count())
    if rows.height:
        sizes = dict.fromkeys(f"{size:,}" for size in rows["n"].sort()[[0, -1]])
        notes.append(f"Dot area: {' to '.join(sizes)} rows" + ". Bars: intervals" * has_intervals)

    extent = _extent(rows)
    x = scales.share("mean_score", "Mean score", *extent)
    y = scales.share("positive_rate", "Share of positives", *extent)
    models = common.distinct(rows, "model")
    colour = {"color": common.by_model(models, "shape")["color"]}
    bars = {
        "mark": {"type": "rule"},
        "encoding": {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}, **colour},
    }
    lines = {
        "mark": {"type": "line", "strokeWidth": 0.6},
        "encoding": {"x": x, "y": y, **colour},
    }
    sized = field("n", legend=None, scale={"zero": True, "range": _AREAS})
    details = common.tooltip(["model"], [*columns, "low", "high"] if has_intervals else columns)
    dots = common.dots(x=x, y=y, size=sized, tooltip=details, **common.by_model(models, "shape"))
    top = x["scale"]["domain"][1]
    layers = [lines, *[bars] * has_intervals, dots, common.guide(x=0, y=0, x2=top, y2=top)]
    view = {"width": SIZE, "height": SIZE, "layer": layers}
    return common.chart(rows, view, "Calibration", notes, "segment")


def _extent(rows: pl.DataFrame) -> tuple[float, float]:
    """The highest value to show, and the score of a typical row."""
    highest = pl.max_horizontal("mean_score", "positive_rate").max()
    with_bars = pl.min_horizontal(pl.max_horizontal(pl.max("high"), highest), highest * 2)
    middle = pl.col("mean_score").filter(pl.col("n").cum_sum() >= pl.sum("n") / 2).first()
    found = rows.sort("mean_score").select(highest=with_bars, typical=middle).fill_null(1)
    return found["highest"][0], found["typical"][0]


def _descriptions(rows: pl.DataFrame) -> pl.Series:
    said = []
    for row in rows.iter_rows(named=True):
        decimals = text.decimals_for([row["mean_score"]])
        score, rate = (text.figure(row[name], decimals) for name in ("mean_score", "positive_rate"))
        ends = text.interval(row["low"], row["high"], decimals)
        said.append(
            f"{row['model']}: {row['n']:,} rows, mean score {score}, share of positives {rate}"
            + (f" ({ends})" if ends else "")
        )
    return pl.Series(said, dtype=pl.String)
