"""Each metric's formulas as macros, and what the table macros know of it: how to call those."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from scoreframe.metrics import catalog
from scoreframe.metrics.definition import CELLS, PLACE, Definition, Metric, RankTerm, Reduction
from scoreframe.metrics.formula import Formula
from scripts.sqltext.layout import INDENT, Group, Joined, Text, case, literal, macro, sql

CLASSES = ("positives", "negatives")
RATES = [metric for metric in catalog.METRICS.values() if metric.kind != "count"]
_SWEEP = dict.fromkeys(("columns", "sums", "lookups"), ("VARCHAR",))
_LIMITS = {
    "name": "VARCHAR",
    "lowest": "DOUBLE",
    "highest": "DOUBLE",
    "is_whole": "BOOLEAN",
    "must_be": "VARCHAR",
}
_FIELDS = {
    **dict.fromkeys(
        ("name", "kind", "rule", "term", "summed", "value", "influence", "family"), "VARCHAR"
    ),
    **{"usage": "VARCHAR", "preset": "VARCHAR", "parameters": [_LIMITS]},
    **{"has_interval": "BOOLEAN", "reads_threshold": "BOOLEAN", "direction": "INTEGER"},
    **{"sweep": _SWEEP, "interval_sweep": _SWEEP},
}


def term_sums(metric: Metric) -> tuple[str, ...]:
    return CELLS if metric.term == "called" else ("positive_sum", "negative_sum", *CLASSES)


def value_sums(metric: Metric) -> tuple[str, ...]:
    return ("reduced", *CLASSES) if metric.reduction or metric.bins else term_sums(metric)


def influence_sums(metric: Metric) -> tuple[str, ...]:
    return (*term_sums(metric), *metric.reductions(with_aids=True))


def parameters(metric: Definition) -> list[str]:
    return [argument.name for argument in metric.arguments]


def of_places(metric: Metric) -> dict[str, Formula]:
    """Its formulas of a place, by the names of their macros."""
    reductions = metric.reductions(with_aids=True).items()
    found = {name: one.of for name, one in reductions if isinstance(one, Reduction)}
    if isinstance(term := metric.term, RankTerm):
        found |= {"positive": term.positive, "negative": term.negative, **dict(term.below)}
        found |= {"merit": term.merit, "cut": term.cut} if term.merit and term.cut else {}
    return found


def place_names(metric: Metric, formula: Formula) -> list[str]:
    lookups = (name for name in formula.names if name not in (*PLACE, *parameters(metric)))
    return [*(name for name in PLACE if name in formula.names), *lookups]


def formulas() -> Iterator[str]:
    yield (
        "-- Each metric, from DOUBLE sums. `positive_sum` and `negative_sum` add up a term over\n"
        "-- one class. `reduced` is the sum or maximum of `_sf_<metric>_reduced_at` over the\n"
        "-- positives. The other macros of a place are for its interval."
    )
    for metric in RATES:
        name, own = f"_sf_{metric.name}", parameters(metric)
        yield macro(name, [*value_sums(metric), *own], sql(metric.value), metric.meaning)
        for part, formula in of_places(metric).items():
            yield macro(f"{name}_{part}_at", [*place_names(metric, formula), *own], sql(formula))


def catalog_file() -> Iterator[str]:
    yield (
        "-- What the table macros know of each metric. Its calls have slots for its `place` among\n"
        "-- the metrics, its `arguments`, and the `side` of a test. `preset` is the argument of a\n"
        "-- metric that is named without one."
    )
    yield as_json("_sf_definitions", {n: _defined(m) for n, m in catalog.METRICS.items()})
    fields = _dumped(_FIELDS).replace("\n", f"\n{INDENT}")
    yield f"CREATE OR REPLACE MACRO _sf_definition(defined) AS\n    from_json(defined, '{fields}');"
    labels, scores = map(listed, (catalog.DEFAULT_FOR_LABELS, catalog.DEFAULT_FOR_SCORES))
    yield macro("_sf_default_metrics", ["is_hard"], case([("is_hard", labels)], scores))
    remark = "-- What other libraries call them. These are not accepted, but an error knows them."
    yield f"{remark}\n{as_json('_sf_synonyms', catalog.SYNONYMS)}"
    yield macro("_sf_number_pattern", [], literal(catalog.NUMBER))


def listed(names: Any) -> Text:
    return Joined([Group("[", list(map(literal, names)), "]")])


def as_json(name: str, value: Mapping[str, Any]) -> str:
    return f"CREATE OR REPLACE MACRO {name}() AS $${_dumped(value)}$$::JSON;"


def _dumped(value: Any, depth: int = 0) -> str:
    """On one line where that is short. Without what is empty."""
    if isinstance(value, Mapping):
        items = [
            f'"{key}": {_dumped(one, depth + 1)}'
            for key, one in value.items()
            if one not in (None, [], {}, "")
        ]
    elif isinstance(value, list | tuple):
        items = [_dumped(one, depth + 1) for one in value]
    else:
        return json.dumps(value)
    opening, closing = "{}" if isinstance(value, Mapping) else "[]"
    if len(flat := ", ".join(items)) < 70 - 2 * depth:
        return opening + flat + closing
    lines = ",\n".join("  " * (depth + 1) + item for item in items)
    return f"{opening}\n{lines}\n{'  ' * depth}{closing}"


def common(metric: Definition) -> dict[str, Any]:
    """What one parser reads of any metric."""
    presets = (str(one.default) for one in metric.arguments if one.default is not None)
    return {
        "name": metric.name,
        "direction": metric.direction,
        "parameters": [{name: getattr(one, name) for name in _LIMITS} for one in metric.arguments],
        "usage": metric.usage,
        "preset": next(presets, None),
    }


def called(name: str, columns: Any, metric: Definition) -> str:
    return f"{name}({', '.join([*columns, *['{arguments}'] * bool(metric.arguments)])})"


def _defined(metric: Metric) -> dict[str, Any]:
    term = "rank_{place}" if isinstance(metric.term, RankTerm) else metric.term

    def column(name: str) -> str:
        own = f"{term}_{name}" if name.endswith("_sum") else f"{name}_{{place}}"
        return name if name in CLASSES else "{side}" + (name if name in CELLS else own)

    found = common(metric) | {
        "kind": metric.kind,
        "rule": {"ranking": "scores", "probability": "probabilities"}.get(metric.kind, "calls"),
        "term": term,
        "summed": term if metric.kind == "probability" else None,
        "has_interval": metric.term is not None,
        "reads_threshold": metric.reads_threshold,
    }
    if metric.kind != "count":
        found["value"] = called(f"_sf_{metric.name}", map(column, value_sums(metric)), metric)
    if metric.term:
        found["influence"] = called(
            f"_sf_{metric.name}_influence", map(column, influence_sums(metric)), metric
        )
    if metric.bins:
        gap = "_sf_calibration_gap('_sf_unswept', {arguments})"
        found["family"] = f"SELECT segment, reduced AS reduced_{{place}} FROM {gap}"
    if metric.reduction:
        found["sweep"] = _sweep(metric, {"reduced": metric.reduction})
    if isinstance(metric.term, RankTerm):
        found["interval_sweep"] = _sweep(metric, dict(metric.aids), metric.term)
    return found


def _sweep(
    metric: Metric, reductions: Mapping[str, Reduction], term: RankTerm | None = None
) -> dict[str, list[str]]:
    def at(part: str) -> str:
        names = place_names(metric, of_places(metric)[part])
        columns = (name if name in PLACE else f"lookup_{name}_{{place}}" for name in names)
        return called(f"_sf_{metric.name}_{part}_at", columns, metric)

    found: dict[str, list[str]] = {name: [] for name in _SWEEP}
    for part, (how, _) in reductions.items():
        name = f"{{side}}{part}_{{place}}"
        found["columns"].append(f"{at(part)} AS {name}")
        of = f"positive * {name}" if how == "sum" else f"if(positive > 0, {name}, NULL)"
        found["sums"].append(f"{how}({of}) AS {name}")
    if term:
        name = "{side}rank_{place}"
        found["columns"].append(f"if(is_positive, {at('positive')}, {at('negative')}) AS {name}")
        found["sums"] += [
            f"sum({side} * {name}) AS {name}_{side}_sum" for side in ("positive", "negative")
        ]
        for part, _ in term.below:
            total = f"sum(if(positive > 0, positive * {at(part)}, 0)) OVER at_or_below"
            found["lookups"].append(f"{total} AS lookup_{part}_below_{{place}}")
        if term.merit:
            best = f"max(_sf_cut_by(positive, {at('merit')}, {at('cut')})) OVER whole"
            found["lookups"].append(f"({best})[2] AS lookup_cut_{{place}}")
    return found
