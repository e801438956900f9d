import numpy as np
import pytest

from muse_app.tables.read.sheets import ReadOptions, read_sheets
from muse_app.tables.values.readings import fold, readings


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file with no suffix, and give its one sheet."""

    def read(content, max_rows=None, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        (sheet,) = read_sheets(path, ReadOptions(**options), max_rows=max_rows)
        return sheet

    return read


@pytest.fixture
def canonical():
    """Each column's likeliest values, with None for a blank."""

    def column_values(column):
        if found := readings(column):
            return [None if np.isnan(value) else value for value in found[0].values]
        return [text or None for text in fold(column.astype(str).fillna(""))]

    return lambda frame: {name: column_values(column) for name, column in frame.items()}
