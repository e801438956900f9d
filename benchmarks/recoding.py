"""Tracing a recipient's copy that was recoded, as for machine learning or for another country."""

import io
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import Copy, excerpt, print_table, traced
from benchmarks.data import SAMPLE, Bench

ROWS = 500
Recoding = Callable[[pd.DataFrame], pd.DataFrame]


def as_codes(table: pd.DataFrame) -> pd.DataFrame:
    """As scikit-learn's LabelEncoder gives them."""
    return table.assign(**{name: pd.factorize(table[name].astype("str"), sort=True)[0] for name in _labels(table)})


def one_hot(table: pd.DataFrame) -> pd.DataFrame:
    return pd.get_dummies(table.astype(dict.fromkeys(_labels(table), "str")), columns=_labels(table), dtype=int)


def translated(table: pd.DataFrame) -> pd.DataFrame:
    """Every label spelt backwards, so that neither a word nor the sorted order is left."""
    return table.assign(**{name: table[name].astype("str").str[::-1] + "o" for name in _labels(table)})


def standardised(table: pd.DataFrame) -> pd.DataFrame:
    numbers = table.select_dtypes("number")
    return table.assign(**((numbers - numbers.mean()) / numbers.std(ddof=0)).round(6))


def from_0_to_1(table: pd.DataFrame) -> pd.DataFrame:
    numbers = table.select_dtypes("number")
    return table.assign(**((numbers - numbers.min()) / (numbers.max() - numbers.min())).round(6))


def converted(table: pd.DataFrame, rate: float, column: str = "amount") -> pd.DataFrame:
    return table.assign(**{column: (table[column] * rate).round(2)})


def as_saved(table: pd.DataFrame) -> pd.DataFrame:
    """The cells as a CSV file holds them."""
    return pd.read_csv(io.StringIO(table.to_csv(index=False)), dtype=str, keep_default_na=False)


def _without_people(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=["order_id", "customer_name", "email"])


def _unnamed(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis([f"x{place}" for place in range(table.shape[1])], axis=1)


def _labels(table: pd.DataFrame) -> list[str]:
    return [str(name) for name in table.select_dtypes("category").columns]


_CENTS, _DOLLARS = partial(converted, rate=100), partial(converted, rate=1.0873)
RECODINGS: dict[str, dict[str, list[Recoding]]] = {
    "adult": {
        "codes, standardised": [standardised, as_codes],
        "codes, from 0 to 1": [from_0_to_1, as_codes],
        "one-hot, standardised": [standardised, one_hot],
        "one-hot, from 0 to 1": [from_0_to_1, one_hot],
        "codes and numbers all standardised, with no names": [as_codes, standardised, _unnamed],
    },
    SAMPLE: {
        "cents, translated": [_CENTS, translated],
        "another currency, translated": [_DOLLARS, translated],
        "cents, translated, without ids and people": [_without_people, _CENTS, translated],
        "another currency, translated, without ids and people": [_without_people, _DOLLARS, translated],
    },
}


def recoded(table: pd.DataFrame, steps: list[Recoding]) -> pd.DataFrame:
    for step in steps:
        table = step(table)
    return as_saved(table)


def run(bench: Bench) -> None:
    title = f"{ROWS} recoded rows traced among 1,000 recipients (mean z in the recipient's layer)"
    print_table(title, ("table", "recoding", "traced"), _measures(bench))


def _measures(bench: Bench) -> Iterator[tuple[str, ...]]:
    for name, recodings in RECODINGS.items():
        for title, steps in recodings.items():
            yield name, title, traced(bench, name, 50, partial(_suspect, steps))


def _suspect(steps: list[Recoding], copy: Copy, rng: np.random.Generator) -> pd.DataFrame:
    return recoded(excerpt(copy.table, ROWS, rng), steps)
