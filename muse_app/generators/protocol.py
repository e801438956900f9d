"""What the rest of the app asks of a generator."""

from typing import Protocol

import pandas as pd


class Generator(Protocol):
    """Any source of synthetic rows. The mark needs nothing else from it."""

    def sample(self, n: int) -> pd.DataFrame:
        """`n` fresh, independent rows, with their values as they will be written."""
        ...
