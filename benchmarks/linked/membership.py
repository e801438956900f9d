"""Whether a release shows who was in the training table, attacked person by person."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from muse_app.generators.schema.column_types import numbers_of

OWN, CHANGING = ["born", "salary", "sex", "diagnosis"], ["weight", "cost"]
_WORDED = ("sex", "diagnosis")


def membership(members: pd.DataFrame, others: pd.DataFrame, made: pd.DataFrame) -> float:
    """The AUC of the best of three attacks on tables of `patients`. Each asks how near a person is to the release: by
    their own attributes, by those with the means of their rows, and by the nearest of their rows."""
    real = pd.concat([members, others], ignore_index=True)
    cells = _scaled(pd.concat([real, made], ignore_index=True))
    ours, theirs = cells[: len(real)], cells[len(real) :]
    people = real["patient_id"].to_numpy()
    is_member = pd.Series(np.arange(len(real)) < len(members)).groupby(people).first()
    own = [name for name in cells if name not in CHANGING]
    means, made_means = ours.groupby(people).mean(), theirs.groupby(theirs[own].round(9).apply(tuple, axis=1)).mean()
    attacks = (
        _distances(means[own], theirs[own]),
        _distances(means, made_means),
        pd.Series(_distances(ours, theirs)).groupby(people).min().to_numpy(),
    )
    return max(float(roc_auc_score(is_member, -distances)) for distances in attacks)


def copied(real: pd.DataFrame, made: pd.DataFrame) -> float:
    """The share of rows that hold a real birth date with its salary."""
    ours, theirs = (pd.MultiIndex.from_arrays([numbers_of(each[name]) for name in OWN[:2]]) for each in (real, made))
    return float(theirs.isin(ours).mean())


def _scaled(rows: pd.DataFrame) -> pd.DataFrame:
    numbers = pd.DataFrame({name: numbers_of(rows[name]) for name in [*OWN, *CHANGING] if name not in _WORDED})
    return numbers.rank(pct=True).join(pd.get_dummies(rows[list(_WORDED)].astype("str"), dtype=float))


def _distances(targets: pd.DataFrame, made: pd.DataFrame) -> np.ndarray:
    return (
        NearestNeighbors(n_neighbors=1).fit(made.drop_duplicates().to_numpy()).kneighbors(targets.to_numpy())[0][:, 0]
    )
