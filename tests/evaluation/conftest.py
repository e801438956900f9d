import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def people():
    """Makes typed frames in which every column depends on `age`."""

    def make(rows, seed):
        rng = np.random.default_rng(seed)
        age = rng.integers(18, 80, rows).astype(float)
        pay = np.round(age * 100 + rng.normal(0, 300, rows), 2)
        return pd.DataFrame(
            {
                "age": age,
                "pay": np.where(rng.random(rows) < 0.1, np.nan, pay),
                "born": np.datetime64("2020-01-01") - (age * 365).astype("timedelta64[D]"),
                "band": pd.Categorical(np.where(age + rng.normal(0, 5, rows) > 50, "senior", "junior")),
            }
        )

    return make


@pytest.fixture
def independent():
    """Shuffles each column by itself."""

    def shuffle(frame):
        return pd.DataFrame({c: frame[c].sample(frac=1, random_state=i).array for i, c in enumerate(frame.columns)})

    return shuffle
