"""Finding the slices where a model is weak. The steps, a file each:

    request      check the arguments
    rows         read the columns, under the library's input rules
    conditions   code each feature as a byte, at round `cuts`, and word them as `predicates`
    targets      give each row terms that sum to nothing where all is well (see `recalibration`)
    evidence     turn a slice's sums into a p-value and an interval
    search       find the slice with the most evidence
    selection    report it, set its rows aside, and search again
    outcome      put the findings into words

NumPy works on the small tables of sums, and is not imported before the first search.
"""

from scoreframe.slices.find import find_slices, investigate
from scoreframe.slices.outcome import Outcome, sentence

__all__ = ["Outcome", "find_slices", "investigate", "sentence"]
