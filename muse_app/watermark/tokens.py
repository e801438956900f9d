"""Rare tokens: in each column order, a row's shortest run of cells that unmarked output seldom holds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from muse_app.watermark.columns import Table, row_count
from muse_app.watermark.hashing import Int64s

Family = Literal["fine", "coarse", "long"]
"""Fine tokens read exact values and outlast lost cells. Coarse ones read wide bins and outlast noise. A long token
reads exact values in all of its order's columns: it outlasts little, but is so seldom drawn twice that masking spares
it."""
NO_TOKEN = 0
LONGEST_TOKEN = 31  # a token's low five bits hold its number of cells
ROW_BITS = 24  # `sorted_occurrences` packs a row number into this many bits
_CHUNK = 32_768


@dataclass(frozen=True)
class Order:
    """A sequence of columns, and which of its prefixes are common.

    `common` is a one-hash Bloom filter whose length is a power of two. A false hit only makes a token a cell longer.
    `weights` gives a token's weight by its number of cells: a short one outlasts more edits, and counts more.
    """

    family: Family
    columns: tuple[int, ...]
    common: np.ndarray
    weights: np.ndarray

    def weigh(self, tokens: np.ndarray) -> np.ndarray:
        """Each token's weight; zero for NO_TOKEN."""
        return self.weights.take(tokens & LONGEST_TOKEN)

    def tokens(self, table: Table) -> np.ndarray:
        """Each row's token, or NO_TOKEN. The order ends early at a column that the table lacks."""
        digests = []
        for cells in (table[index] for index in self.columns):
            if cells is None:
                break
            digests.append(cells.coarse if self.family == "coarse" else cells.fine)
        if self.family == "long":
            digests = [sum(digests[1:], digests[0])] if len(digests) == len(self.columns) else []
        tokens = np.zeros(row_count(table), np.int64)
        for start in range(0, len(tokens) if digests else 0, _CHUNK):
            span = slice(start, start + _CHUNK)
            tokens[span] = shortest_rare_prefix([cells[span] for cells in digests], self.common, np)
        return tokens


def slots(prefixes: Int64s, size: int) -> Int64s:
    """Where prefixes lie in a filter of `size` entries: their top bits. A negative slot counts from the end."""
    return prefixes >> (65 - size.bit_length())


def shortest_rare_prefix(digests: list[Int64s], common: Any, xp: Any) -> Int64s:
    """The tokens of rows given as one array of digests per column. `xp` is numpy or torch; the bits are the same.

    Every step works on all the rows: picking out those still going costs more than it saves.
    """
    rows, device = len(digests[0]), digests[0].device
    prefixes = xp.empty((len(digests) + 1, rows), dtype=xp.int64, device=device)
    prefixes[0] = 0
    going = xp.ones(rows, dtype=xp.bool, device=device)
    lengths = xp.ones(rows, dtype=xp.uint8, device=device)
    for depth, cells in enumerate(digests):
        xp.add(prefixes[depth], cells, out=prefixes[depth + 1])
        going &= common[slots(prefixes[depth + 1], len(common))]
        lengths += going
    lengths *= ~going
    wide = xp.asarray(lengths, dtype=xp.int64)
    return (prefixes.take(wide * rows + xp.arange(rows, device=device)) & ~LONGEST_TOKEN) | wide


def sorted_occurrences(tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Row numbers with equal tokens side by side, in row order, and a flag on each token's first occurrence.

    One plain sort of token and row packed together is several times faster than an argsort. Tokens that agree in their
    top 40 bits count as one, which can only drop evidence and never counts a token twice.
    """
    packed = np.sort((tokens >> ROW_BITS << ROW_BITS) | np.arange(len(tokens)))
    identity = packed >> ROW_BITS
    first = np.ones(len(tokens), bool)
    first[1:] = identity[1:] != identity[:-1]
    return packed & ((1 << ROW_BITS) - 1), first


def occurrence_numbers(tokens: np.ndarray) -> np.ndarray:
    """For each row, how many earlier rows hold the same token."""
    rows, first = sorted_occurrences(tokens)
    places = np.arange(len(tokens))
    numbers = np.empty(len(tokens), np.int64)
    numbers[rows] = places - np.maximum.accumulate(np.where(first, places, 0))
    return numbers
