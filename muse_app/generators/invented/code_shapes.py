"""The shape of a code such as CUS-00123, and codes drawn in that shape."""

from __future__ import annotations

import math
import re
import string
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from muse_app.generators.encoding.binning import LEAST_ROWS

CodeShape = list[str]
"""For each place, the characters that it may hold."""

LONGEST = 64
FALLBACK: CodeShape = [string.digits[1:], *[string.digits] * 7]
# A shape with this many codes needs none of the digits that all real codes share.
ROOMY = 10**8
# A shape with this many codes can spare the characters that real codes never hold in a place.
VAST = 10**15


def shape_of(texts: pd.Series) -> CodeShape:
    """The commonest layout among distinct `texts`. It keeps a character only where at least five codes all have it."""
    codes = in_commonest_layout(texts)
    if len(codes) < LEAST_ROWS:
        return FALLBACK
    counts = [Counter(signs) for signs in zip(*codes, strict=True)]
    places = [set(signs) for signs in counts]
    is_hex = any(all(re.fullmatch(f"[\\W\\d{letters}]+", code) for code in codes) for letters in ("a-f", "A-F"))
    shape = [_alphabet(signs, is_hex) for signs in counts]
    for run in re.finditer("9+", "".join("9" if signs <= set(string.digits) else "x" for signs in places)):
        _settle_digits(shape, places, range(*run.span()))
    for at, signs in enumerate(counts):
        if min(signs.values()) >= LEAST_ROWS and len(signs) > 1 and size_of(shape) > VAST:
            shape[at] = "".join(sorted(signs))
    return shape if size_of(shape) > 1 else FALLBACK


def in_commonest_layout(texts: pd.Series) -> list[str]:
    """Letters and digits are told apart where that leaves a good share, as in postcodes and number plates."""
    codes = [text for text in texts.iloc[:: max(1, len(texts) // 5_000)] if len(text) <= LONGEST]
    codes = _commonest(codes, [re.sub(r"[^\W_]", "x", code) for code in codes])
    alike = _commonest(codes, [re.sub(r"\d", "9", re.sub(r"[^\W\d_]", "x", code)) for code in codes])
    return alike if len(alike) >= max(LEAST_ROWS, 0.4 * len(codes)) else codes


def size_of(shape: CodeShape) -> int:
    return math.prod(map(len, shape))


def lengthened(shape: CodeShape) -> CodeShape:
    last = max(at for at, alphabet in enumerate(shape) if len(alphabet) > 1)
    return [*shape[: last + 1], string.digits, *shape[last + 1 :]]


def draw_signs(shape: CodeShape, starts: Sequence[str], n: int, rng: np.random.Generator) -> np.ndarray:
    """Code points, a row for each place and a column for each code. Each code begins with one of `starts`, if any."""
    signs, begun = np.empty((len(shape), n), dtype=np.uint32), len(starts[0]) if starts else 0
    if begun:
        signs[:begun] = np.array([points(start) for start in starts]).T[:, rng.integers(len(starts), size=n)]
    for at, alphabet in enumerate(shape[begun:], begun):
        picks = rng.integers(len(alphabet), size=n, dtype=np.uint16) if len(alphabet) > 1 else 0
        signs[at] = points(alphabet).take(picks)
    return signs


def points(text: str) -> np.ndarray:
    return np.array(list(map(ord, text)), dtype=np.uint32)


def spell(signs: np.ndarray) -> pa.Array:
    places, n = signs.shape
    if signs.max(initial=0) > 127:
        return pa.array(np.ascontiguousarray(signs.T).view(f"U{places}")[:, 0], pa.large_string())
    buffers = np.arange(n + 1) * places, np.ascontiguousarray(signs.astype(np.uint8).T)
    return pa.LargeStringArray.from_buffers(n, *map(pa.py_buffer, buffers))


def _commonest(codes: list[str], layouts: list[str]) -> list[str]:
    counts = Counter(layouts)
    best = max(counts, key=lambda layout: (counts[layout], layout), default="")
    return [code for code, layout in zip(codes, layouts, strict=True) if layout == best]


def _alphabet(counts: Counter[str], is_hex: bool) -> str:
    if len(counts) == 1:
        return next(iter(counts))
    classes = (string.digits, string.ascii_uppercase, string.ascii_lowercase)
    used = [group if group.isdigit() or not is_hex else group[:6] for group in classes if counts.keys() & set(group)]
    foreign = sorted(sign for sign, count in counts.items() if not sign.isascii() and count >= LEAST_ROWS)
    return "".join(used + foreign) or string.ascii_uppercase


def _settle_digits(shape: CodeShape, places: list[set[str]], run: range) -> None:
    """Free the leading digits of a counter where codes would run short, and start with 0 only if real ones do."""
    if all(len(places[at]) == 1 for at in run):
        return
    for at in reversed(run):
        if size_of(shape) < ROOMY:
            shape[at] = string.digits
    if "0" not in places[run[0]]:
        shape[run[0]] = shape[run[0]].replace("0", "")
