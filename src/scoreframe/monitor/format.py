"""The summary's columns. They are stored, so any change to them or to the bins is a new version."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import polars as pl

from scoreframe import errors
from scoreframe.errors import InputError
from scoreframe.monitor.edges import DIGITS
from scoreframe.monitor.periods import EVERY

VERSION = 1
CLASSES = ("positive", "negative")
TERMS = ("loss", "squared_error", "probability")


def product(weight_power: int, term: str = "", term_power: int = 0) -> str:
    """What a class's column sums: `w`, `w2`, `w_loss`, `w_loss2`, `w2_loss`, `w2_loss2`..."""
    return "_".join([("w", "w2")[weight_power - 1], *([], [term], [f"{term}2"])[term_power]])


POWERS = [(1, "", 0), (2, "", 0), *((w, term, x) for term in TERMS for w in (1, 2) for x in (1, 2))]
ROW_COUNTS = ("n_positive", "n_negative", "n_unlabelled", "n_unscored")
SUMS = {
    **dict.fromkeys((*ROW_COUNTS, "n_not_probability", "n_fractional_weight"), pl.Int64()),
    **dict.fromkeys(("unlabelled_w", "w_score"), pl.Float64()),
    **{f"{side}_{product(*powers)}": pl.Float64() for side in CLASSES for powers in POWERS},
}
PLACES = {"model": pl.String(), "model_order": pl.Int64(), "bin": pl.Float64()}
SETTINGS = {
    "summary_version": pl.Int64(),
    "summary_keys": pl.String(),
    "summary_every": pl.String(),
    "summary_digits": pl.Int64(),
    "summary_label": pl.String(),
    "summary_weight": pl.String(),
    "summary_positive": pl.String(),
}
DTYPES = PLACES | SUMS | SETTINGS
COLUMNS = ("period", *DTYPES)  # after the keys


class Settings(NamedTuple):
    """What summaries must share to be merged."""

    keys: tuple[str, ...]  # sorted
    every: str
    digits: int
    label: str
    weight: str | None
    positive: str | None

    def columns(self) -> list[pl.Expr]:
        keys = json.dumps(self.keys, ensure_ascii=False, separators=(",", ":"))
        values = zip(SETTINGS.items(), (VERSION, keys, *self[1:]), strict=True)
        return [pl.lit(value, dtype).alias(name) for (name, dtype), value in values]

    @classmethod
    def of_row(cls, row: Sequence[Any]) -> "Settings":
        _, keys, every, digits, *others = row
        errors.require_choice("summary_every", every, EVERY)
        errors.require_choice("summary_digits", digits, DIGITS)
        try:
            return cls(tuple(sorted(json.loads(keys))), every, digits, *others)
        except (TypeError, ValueError):
            raise InputError(f"summary_keys is {keys!r}, but must be a JSON list") from None

    def require_same(self, other: "Settings") -> None:
        for name, own, theirs in zip(self._fields, self, other, strict=True):
            if own != theirs:
                raise InputError(
                    f"summaries with different {name} cannot be mixed: {own!r} and {theirs!r}; "
                    "keep them apart, or summarize the rows again in one way"
                )


def class_text(positive: Any) -> str | None:
    """One spelling for True, 1 and 1.0, whatever the label's type: it may have no values yet."""
    if positive is None:
        return None
    text = {"true": "1", "false": "0"}.get(str(positive).lower(), str(positive))
    return re.sub(r"^(-?\d+)\.0*$", r"\1", text)


def require_columns(wanted: Collection[str], present: Collection[str]) -> None:
    for name in wanted:
        if name not in present:
            raise InputError(
                f"the data is not a summary, since it has no column {name!r}; "
                "make one from the rows with summarize"
            )


def require_known_version(versions: pl.Series) -> None:
    for version in versions.unique():
        if version != VERSION:
            is_newer = isinstance(version, int | float) and version > VERSION
            raise InputError(
                f"the summary has version {version!r}, but this scoreframe reads version {VERSION}"
                + "; upgrade scoreframe" * is_newer
            )
