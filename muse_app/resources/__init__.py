"""Files that ship inside the app."""

from pathlib import Path

FOLDER = Path(__file__).parent
SAMPLE_TABLE = FOLDER / "sample.csv"
