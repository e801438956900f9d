"""Unkeyed 64-bit digests. Part of the mark's format: no bit may change.

`mix` uses only wrapping int64 operators that numpy and torch share, so every device gives the same bits.
"""

import hashlib
from collections.abc import Iterable

import numpy as np

from muse_app.arrays import Array, shift_right

_ODD_A = 0x2545F4914F6CDD1D
_ODD_B = 0x5851F42D4C957F2D
BLANK = 0x3C6EF372FE94F82B


def mix(values: Array) -> Array:
    """Spread every input bit over the whole word."""
    for odd in (_ODD_A, _ODD_B):
        values = (values ^ shift_right(values, 32)) * odd + BLANK
    return values ^ shift_right(values, 32)


def digest_texts(texts: Iterable[str]) -> np.ndarray:
    """Digests of canonical texts; the empty text is the blank."""
    blank = BLANK.to_bytes(8, "little")
    parts = (
        hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() if text else blank for text in texts
    )
    return np.frombuffer(b"".join(parts), "<i8").astype(np.int64)
