"""Metrics of rows that each have any number of tags. `classification_report` takes them too."""

from scoreframe.tables.multilabel import evaluate

__all__ = ["evaluate"]
