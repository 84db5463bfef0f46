"""The multilabel metrics that are means over rows, each from a row's `tp`, `fp` and `fn` tags."""

from scoreframe.metrics.classes import RATES, rate
from scoreframe.metrics.formula import Formula, c, first, where


def _of_sample(name: str) -> Formula:
    """To predict no tags where there are none is right. Any other undefined rate counts as 0."""
    return where((c.tp + c.fp + c.fn).equals(0), 1, first(rate(name), 0))


ROW_TERMS = {
    "subset_accuracy": where((c.fp + c.fn).equals(0), 1, 0),
    "wrong_tags": c.fp + c.fn,
    **{f"{name}_samples": _of_sample(name) for name in (*RATES, "jaccard")},
}
HAMMING_LOSS = c.wrong_tags / c.tag_count
METRICS = (
    *("subset_accuracy", "hamming_loss", "f1_micro", "f1_macro"),
    *("f1_samples", "jaccard_samples"),
)
