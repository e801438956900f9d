"""What decoded values become: the cells of a typed frame, and a digest of each row."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from muse_app.arrays import Array, filled, namespace, shift_right
from muse_app.generators.preparing.layouts import FIELD, FORM, WORD
from muse_app.generators.schema.column_types import to_datetimes
from muse_app.generators.schema.forms import render_forms
from muse_app.tables.values.style import Style


def typed_cells(
    values: np.ndarray, style: Style, parts: Mapping[str, np.ndarray], forms: Sequence[str], words: Sequence[str]
) -> pd.Series:
    """Numbers or dates. They are text if they have a form of their own, or words among them."""
    cells = pd.Series(to_datetimes(values) if style.kind == "date" else values, copy=False)
    if FORM in parts:
        fields = [field for part, field in parts.items() if part.startswith(FIELD)]
        cells = render_forms(cells, style, forms, parts[FORM], fields)
    elif style.worded or words:
        cells = style.render(cells).where(cells.notna())
    if WORD in parts:
        places = np.nan_to_num(parts[WORD], nan=-1).astype(int)
        cells = cells.fillna(pd.Series(words, dtype="str").replace("", None).take(places).reset_index(drop=True))
    return cells


def row_digests(columns: Iterable[Array], like: Array) -> Array:
    """An int64 for each row of these columns of ticks. Model files depend on every bit of it."""
    digest, xp = filled(0, "int64", like), namespace(like)
    for ticks in columns:
        digest ^= xp.where(xp.isnan(ticks), np.inf, ticks).view(xp.int64)
        for bits, factor in ((32, 0xBF58476D1CE4E5B9 - 2**64), (29, 0x94D049BB133111EB - 2**64)):
            digest ^= shift_right(digest, bits)
            digest *= factor
        digest += 1
    return digest ^ shift_right(digest, 32)
