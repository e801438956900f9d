"""Gathering cells, a batch of rows at a time, into compact columns."""

from __future__ import annotations

import datetime
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from muse_app.tables.formula_guard import unguard
from muse_app.tables.sheet import MAX_CELL_BYTES, UnreadableFile
from muse_app.tables.values.number_parsing import EXACT_DIGITS

CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
_BLANK, _NUMBER, _DATE, _TEXT = range(4)
#: White space, and what old exports and web pages leave around a value unseen.
_INVISIBLE = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\x1a\u200b\u200e\u200f\ufeff"


def text_column(chunks: list[pa.Array], guarded: bool = False) -> pd.Series:
    """Trimmed text with "" for a blank: Categorical if the chunks are dictionary-encoded, else str."""
    if chunks[0].type != CODED_TEXT:
        tidy = [_tidy(chunk, guarded).cast(pa.large_string()) for chunk in chunks]
        return pd.Series(pd.array(pa.chunked_array(tidy), dtype="str"))
    whole = pa.chunked_array(chunks).combine_chunks()
    texts = _tidy(pa.concat_arrays([whole.dictionary, pa.array([""] * bool(whole.null_count), pa.string())]), guarded)
    merged = texts.dictionary_encode()
    codes = (whole.indices.fill_null(len(whole.dictionary)) if whole.null_count else whole.indices).to_numpy()
    if len(merged.dictionary) < len(texts):
        codes = merged.indices.to_numpy()[codes]
    return categorical(codes, merged.dictionary)


def categorical(codes: np.ndarray, texts: pa.Array) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(pd.array(texts, dtype="str")), validate=False))


def _tidy(texts: pa.Array, guarded: bool) -> pa.Array:
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > MAX_CELL_BYTES:
        raise oversized_cell()
    texts = pc.utf8_trim(texts.fill_null(""), _INVISIBLE)
    return unguard(texts) if guarded else texts


def oversized_cell() -> UnreadableFile:
    return UnreadableFile(
        f"A cell holds more than {MAX_CELL_BYTES:,} bytes, which is more than MUSE reads. Remove that column.",
        "too large",
    )


class MixedColumn:
    """Cells that each have a type of their own, as in a workbook or JSON.

    They are kept as text, in which titles and headers can be found, with a note of each one's type.
    """

    def __init__(self, blanks: int = 0, padding: int = 0) -> None:
        self._padding = padding
        self._texts = [pa.repeat("", blanks).dictionary_encode()]
        self._kinds = [np.full(blanks, _BLANK, np.int8)]

    def extend(self, cells: Sequence[Any]) -> None:
        if self._padding:
            cells = [f"{cell:0{self._padding}.0f}" if type(cell) is float and cell % 1 == 0 else cell for cell in cells]
        types = set(map(type, cells))
        if types == {str}:
            texts, kinds = pa.array(cells, pa.string()), np.full(len(cells), _TEXT, np.int8)
        elif types == {float} and max(map(abs, cells)) < 1e10:  # From there on Arrow writes an exponent.
            texts, kinds = pa.array(cells).cast(pa.string()), np.full(len(cells), _NUMBER, np.int8)
        else:
            spelled, codes = zip(*map(_spell, cells), strict=True)
            texts, kinds = pa.array(spelled, pa.string()), np.array(codes, np.int8)
        self._texts.append(texts.dictionary_encode())
        self._kinds.append(kinds)

    def as_text(self) -> pd.Series:
        return text_column(self._texts)

    def typed(self, text: pd.Series, rows: np.ndarray) -> pd.Series:
        """`text`, which holds the cells at `rows`, as numbers or dates if all of them were that."""
        kinds = set(np.unique(np.concatenate(self._kinds)[rows][(text != "").to_numpy()]))
        if kinds not in ({_NUMBER}, {_DATE}):
            return text
        values = pa.array(
            list(text.cat.categories.where(text.cat.categories != "", None)), pa.string(), from_pandas=True
        )
        values = values.cast(pa.float64() if kinds == {_NUMBER} else pa.timestamp("us"))
        return pd.Series(values.to_numpy(zero_copy_only=False)[text.cat.codes])


def _spell(cell: Any) -> tuple[str, int]:
    if isinstance(cell, str):
        return cell, _TEXT
    if cell is None or cell != cell:
        return "", _BLANK
    if isinstance(cell, bool):
        return str(cell).upper(), _TEXT
    if isinstance(cell, int):
        return str(cell), _NUMBER if abs(cell) < 10**EXACT_DIGITS else _TEXT
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0"), _NUMBER
    if isinstance(cell, datetime.date):
        return str(cell), _DATE
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}", _TEXT
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str), _TEXT
    return cell.hex() if isinstance(cell, bytes) else str(cell), _TEXT
