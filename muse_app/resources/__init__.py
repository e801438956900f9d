"""Files that ship inside the app."""

from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent
SAMPLE_TABLE = FOLDER / "sample.csv"
RECIPIENT = "Example Partner"


class Sample(NamedTuple):
    """Fictional data to practise on, with the size and the name of the copy that is made of it."""

    path: Path
    about: str
    rows: int
    output: str


SAMPLE = Sample(SAMPLE_TABLE, "a table of fictional shop orders", 1_000, "sample-synthetic.csv")
LINKED_SAMPLE = Sample(
    FOLDER / "shop", "a fictional shop's customers, orders, order lines and products", 300, "shop-synthetic.xlsx"
)
