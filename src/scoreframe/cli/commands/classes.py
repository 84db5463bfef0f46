"""`scoreframe classes`."""

from typing import Annotated, Any

import scoreframe as sf
from scoreframe.cli import class_tables, options
from scoreframe.cli.data import opened
from scoreframe.cli.output import Destination


def classes(
    data: options.Data,
    label: options.Label,
    prediction: Annotated[
        list[str],
        options.column(
            "A model's predicted classes. Repeat for more.",
            "--prediction",
            "--score",
            metavar="COL",
        ),
    ],
    by: options.By = None,
    weight: options.Weight = None,
    classes: Annotated[
        list[str] | None,
        options.measuring("Fix the classes and their order. Repeat for each.", metavar="VALUE"),
    ] = None,
    table: options.Table = None,
    query: options.Query = None,
    engine: options.Engine = "auto",
    memory_limit: options.MemoryLimit = None,
    output_format: options.Format = None,
    output: options.Output = None,
) -> None:
    """The classification report and confusion matrix of each segment and model."""
    destination = Destination(output_format, output)
    shared: dict[str, Any] = {
        "by": by or (),
        "weight": weight,
        "classes": classes,
        "engine": engine,
        "memory_limit": memory_limit,
    }
    with opened(data, table, query, output) as rows:
        report, matrix = sf.classification_report(rows, label, prediction, **shared), None
        if destination.is_table and class_tables.has_readable_matrix(report):
            matrix = sf.confusion_matrix(rows, label, prediction, **shared)
    if destination.is_table:
        class_tables.print_classes(report, matrix)
    else:
        destination.write(report, "class_name")
