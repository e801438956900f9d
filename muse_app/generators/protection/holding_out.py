"""Which rows of a table a network never learns from. They say when training stops, and test the quality report.

The choice rests on the rows' contents alone, so the report finds them again in the user's table, however it is
sorted, and the model file need hold nothing about them.
"""

import numpy as np

MOST_HELD_OUT = 2_500


def held_out_count(rows: int) -> int:
    """A network's `fit` holds out this many of the first rows that it is given."""
    return max(1, min(rows // 10, MOST_HELD_OUT))


def training_order(digests: np.ndarray) -> np.ndarray:
    """Row numbers in a shuffled order. Equal rows are shuffled apart like any others."""
    # numpy promises never to change the stream of RandomState, and models must outlast an update.
    return np.argsort(digests, kind="stable")[np.random.RandomState(0).permutation(len(digests))]
