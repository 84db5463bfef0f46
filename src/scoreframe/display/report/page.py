"""Lay a report's results out as one HTML page."""

from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import jinja2

from scoreframe.display import glossary, text
from scoreframe.display.report import figures, listing, tables, weakest
from scoreframe.display.report.control import Control
from scoreframe.display.report.results import Results, leading_metric
from scoreframe.display.report.verdict import Verdict, verdicts
from scoreframe.metrics import catalog
from scoreframe.slices import Outcome

_MOST_BYTES = 4_800_000  # without the first rows of the table of segments, which come twice
_LISTED_LOSSES = 20
_DETAILED_CANDIDATES = 12  # the others get no chart or list of losses, to save room


def render(results: Results, slices: Mapping[str, Outcome], title: str) -> str:
    page, control = _templates().get_template("page.html"), Control(results)
    shown = {
        "title": title,
        "results": results,
        "overall": tables.overall(results),
        "comparisons": [_comparison(verdict) for verdict in verdicts(results)],
        "weakest": _weakest(results) if results.segment_count else None,
        "slices": slices,
        "control": control,
        "curves": figures.of_whole_table(results, control.points),
        "most_models": figures.MOST_MODELS,
        "listing": None,
    }
    if results.segment_count:
        room = _MOST_BYTES - len(page.render(shown).encode())
        shown["listing"] = listing.within(results, room)
    return page.render(shown)


def _templates() -> jinja2.Environment:
    here = Path(__file__).parent
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([here / "templates", here / "static"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"figure": text.figure, "number": text.number, "key": text.key}
    templates.filters["metric"] = glossary.title
    templates.tests["real"] = lambda value: isinstance(value, Real)
    return templates


def _comparison(verdict: Verdict) -> dict[str, Any]:
    is_detailed = verdict.model in verdict.results.candidates[:_DETAILED_CANDIDATES]
    listed = verdict.leading_losses(_LISTED_LOSSES)
    return {
        "verdict": verdict,
        "metrics": tables.by_metric(verdict.results, verdict.whole, verdict.parts),
        "losses": tables.losses(verdict.results, listed),
        "chart": figures.of_differences(verdict) if verdict.parts.height and is_detailed else None,
    }


def _weakest(results: Results) -> dict[str, Any]:
    metric = leading_metric(results.rates)
    return {
        "metric": metric,
        "word": "weakest" if catalog.find(metric).better else "lowest",
        "models": weakest.by_model(results, metric),
        "chart": figures.of_segments(results, metric),
    }
