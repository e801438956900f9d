"""Pairing the rows of a matrix of misfits (a profile's columns) with its columns (a table's)."""

import itertools

import numpy as np

from muse_app.progress import Progress

UNFIT = 1e3  # the cost of a pair that is out of the question
_GUESSES = 12
_WORK = 40_000_000  # matrix entries summed over all the swaps that are tried


def in_order(costs: np.ndarray) -> dict[int, int]:
    """The cheapest of the largest pairings in which both sides keep their order."""
    totals = np.zeros((len(costs) + 1, costs.shape[1] + 1))
    for row, gains in enumerate(UNFIT - costs):
        totals[row + 1, 1:] = np.maximum.accumulate(np.maximum(totals[row, 1:], totals[row, :-1] + gains))
    pairs, (row, column) = {}, costs.shape
    while row and column:
        if totals[row, column] == totals[row, column - 1]:
            column -= 1
        elif totals[row, column] == totals[row - 1, column]:
            row -= 1
        else:
            row, column = row - 1, column - 1
            pairs[row] = column
    return pairs


def likeliest(costs: np.ndarray, expected: np.ndarray, seen: np.ndarray, progress: Progress) -> dict[int, int]:
    """Columns that are spread alike, such as six monthly balances, are told apart by how they move with the others.

    `expected` and `seen` are the correlations of the rows and of the columns, each followed by those already paired.
    From several first guesses, swaps climb the log-likelihood per row: the misfits, and a Gaussian copula.
    """
    # Only renamed columns need it, and loading it is a tenth of a large check.
    from scipy.optimize import linear_sum_assignment

    rng, results = np.random.default_rng(0), []
    trials = _WORK // _GUESSES // (len(expected) ** 2 + 2_000)
    for guess in range(_GUESSES):
        progress.stop_if_cancelled()
        rows, columns = linear_sum_assignment(costs + rng.exponential(0.1 * bool(guess), costs.shape))
        fit = costs[rows, columns] < UNFIT
        results.append(_climb(costs, expected, seen, rows[fit], columns[fit], trials))
    return min(results, key=lambda result: result[0])[1]


def _climb(
    costs: np.ndarray, expected: np.ndarray, seen: np.ndarray, rows: np.ndarray, columns: np.ndarray, trials: int
) -> tuple[float, dict[int, int]]:
    indices, paired = np.append(rows, np.arange(len(costs), len(expected))), np.arange(costs.shape[1], len(seen))
    precision = np.linalg.inv(0.95 * expected[np.ix_(indices, indices)] + 0.05 * np.eye(len(indices)))

    def cost(choice: np.ndarray) -> float:
        places = np.append(choice, paired)
        return costs[rows, choice].sum() + (precision * seen[np.ix_(places, places)]).sum() / 2

    best, improved = cost(columns), True
    while improved and trials:
        improved = False
        for a, b in itertools.combinations(range(len(rows)), 2):
            if trials and costs[rows[a], columns[b]] + costs[rows[b], columns[a]] < UNFIT:
                swapped, trials = columns.copy(), trials - 1
                swapped[[a, b]] = columns[[b, a]]
                if (trial := cost(swapped)) < best - 1e-9:
                    best, columns, improved = trial, swapped, True
    return best, dict(zip(rows.tolist(), columns.tolist(), strict=True))
