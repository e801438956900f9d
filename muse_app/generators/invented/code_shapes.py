"""The shape of a code such as CUS-00123, and an endless supply of different codes in that shape."""

from __future__ import annotations

import math
import re
import string

import numpy as np
import pandas as pd

from muse_app.generators.encoding.binning import LEAST_ROWS

CodeShape = list[str]
"""For each place, the characters that it may hold."""

LONGEST = 64
FALLBACK: CodeShape = [string.digits[1:], *[string.digits] * 7]
# A shape with this many codes needs none of the digits that all real codes share.
ROOMY = 10**8
# Two numbers below this multiply within an int64.
LARGEST_CYCLE = 2**31


def shape_of(texts: pd.Series) -> CodeShape:
    """The commonest layout among distinct `texts`. It keeps a character only where at least five codes all have it."""
    sample = [text for text in texts.iloc[:: max(1, len(texts) // 5_000)] if len(text) <= LONGEST]
    if not sample:
        return FALLBACK
    layouts = pd.Series([re.sub(r"[^\W_]", "x", text) for text in sample])
    layout = layouts.mode().iloc[-1]
    codes = [text for text, its in zip(sample, layouts, strict=True) if its == layout]
    if len(codes) < LEAST_ROWS:
        return FALLBACK
    places = [set(signs) for signs in zip(*codes, strict=True)]
    is_hex = any(all(re.fullmatch(f"[\\W\\d{letters}]+", code) for code in codes) for letters in ("a-f", "A-F"))
    shape = [_alphabet(signs, is_hex) for signs in places]
    for run in re.finditer("9+", "".join("9" if signs <= set(string.digits) else "x" for signs in places)):
        _settle_digits(shape, places, range(*run.span()))
    return shape if any(len(alphabet) > 1 for alphabet in shape) else FALLBACK


def _alphabet(signs: set[str], is_hex: bool) -> str:
    if len(signs) == 1:
        return next(iter(signs))
    classes = (string.digits, string.ascii_uppercase, string.ascii_lowercase)
    used = [group if group.isdigit() or not is_hex else group[:6] for group in classes if signs & set(group)]
    return "".join(used) or string.ascii_uppercase


def _settle_digits(shape: CodeShape, places: list[set[str]], run: range) -> None:
    """Free the leading digits of a counter where codes would run short, and start with 0 only if real ones do."""
    if all(len(places[at]) == 1 for at in run):
        return
    for at in reversed(run):
        if math.prod(map(len, shape)) < ROOMY:
            shape[at] = string.digits
    if "0" not in places[run[0]]:
        shape[run[0]] = shape[run[0]].replace("0", "")


class CodeSupply:
    """Walks through all the codes of a shape in a scattered order, then through those that are one place longer."""

    def __init__(self, shape: CodeShape, rng: np.random.Generator) -> None:
        self._rng = rng
        self._start(shape)

    def take(self, n: int) -> pd.Series:
        parts = [np.array([], dtype=str)]
        while n:
            if self._used == self._cycle:
                self._lengthen()
            count = min(n, self._cycle - self._used)
            parts.append(self._spell(np.arange(self._used, self._used + count) * self._stride + self._offset))
            self._used += count
            n -= count
        return pd.Series(np.concatenate(parts), dtype="str")

    def _start(self, shape: CodeShape) -> None:
        """The last places count, which keeps codes apart. Any before them are drawn at random."""
        self._shape, self._used, self._cycle, self._counted = shape, 0, 1, len(shape)
        while self._counted and self._cycle * len(shape[self._counted - 1]) <= LARGEST_CYCLE:
            self._counted -= 1
            self._cycle *= len(shape[self._counted])
        self._offset = int(self._rng.integers(self._cycle))
        self._stride = int(self._cycle * self._rng.uniform(0.3, 0.7))
        while math.gcd(self._stride, self._cycle) != 1:
            self._stride += 1

    def _lengthen(self) -> None:
        last = max(at for at, alphabet in enumerate(self._shape) if len(alphabet) > 1)
        self._start([*self._shape[: last + 1], string.digits, *self._shape[last + 1 :]])

    def _spell(self, numbers: np.ndarray) -> np.ndarray:
        signs = np.empty((len(numbers), len(self._shape)), dtype="U1")
        for at, alphabet in reversed(list(enumerate(self._shape))):
            if at >= self._counted:
                numbers, picks = np.divmod(numbers, len(alphabet))
            else:
                picks = self._rng.integers(len(alphabet), size=len(numbers))
            signs[:, at] = np.array(list(alphabet))[picks]
        return signs.view(f"U{len(self._shape)}")[:, 0]
