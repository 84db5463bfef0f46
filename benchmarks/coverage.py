"""How often 95% intervals hold the truth, and how often equal models are told apart."""

import scoreframe as sf
from benchmarks.measure import heading, row
from scoreframe.metrics import catalog
from tests import simulation
from tests.simulation import DOWN_SAMPLED, PLAIN, Population

# Each setting's population, and the rows of a segment.
SETTINGS = {
    "Plain": (PLAIN, 400),
    "Down-sampled": (DOWN_SAMPLED, 400),
    "Few positives": (Population(prevalence=0.03), 400),
    "AUC 0.99": (Population(separation=3.3), 400),
    "AUC 0.999": (Population(separation=4.4), 400),
    "Small": (PLAIN, 50),
}


def _table(title, columns):
    heading(title, *SETTINGS)
    for metric in columns[0]:
        row(f"`{metric}`", *(f"{column[metric]:.1%}" for column in columns))


def run(rows):
    covered, alarms = [], []
    for population, size in SETTINGS.values():
        sample, truth = population.sample(rows // 500, size, seed=1), population.truth()
        options = {"by": "g", "weight": "w", "confidence": 0.95}
        measured = sf.evaluate(sample, "y", "s", metrics=list(truth), **options)
        covered.append(simulation.coverage(measured, truth))
        compared = sf.compare(sample, "y", "s", "t", metrics=catalog.PAIRED, **options)
        alarms.append(simulation.false_alarms(compared))
    _table("Coverage", covered)
    _table("p < 0.05", alarms)
