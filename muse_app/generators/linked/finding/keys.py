"""The keys of several tables, and the links between them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from muse_app.generators.linked.finding.real import RealTable, codes_of, combined
from muse_app.generators.linked.layout import BadShape, Link
from muse_app.generators.schema.column_types import ColumnType, TypedColumn
from muse_app.generators.schema.headers import NUMBERING, names_an_id, words_of
from muse_app.progress import Progress

#: Exports are seldom whole, so some rows may refer to a parent that is missing.
LEAST_FOUND = 0.8
_NO_KEYS = (ColumnType.DECIMAL, ColumnType.DATE, ColumnType.YES_NO, ColumnType.LEAVE_OUT)
_UPWARD = {
    "manager", "mgr", "parent", "reports", "boss", "supervisor", "superior", "referred", "referrer", "vorgesetzter",
    "chef", "responsable", "jefe", "gerente", "leidinggevende",
}  # fmt: skip


def labels_of(column: TypedColumn) -> pd.Series:
    """Cells as keys, which match whatever their case, leading zeros or a spreadsheet's ".0"."""
    return column.cells.texts.str.lower().str.replace(r"^0*(\d+?)(\.0+)?$", r"\1", regex=True)


def resolve(link: Link, tables: Mapping[str, RealTable]) -> np.ndarray:
    """The parent's row for each of the child's, or -1."""
    keys = labels_of(tables[link.parent].columns[link.key])
    keys = keys[~keys.duplicated() & (keys != "")]
    codes, wanted = pd.factorize(labels_of(tables[link.child].columns[link.column]))
    return np.append(keys.index.to_numpy(), -1)[pd.Index(keys).get_indexer(wanted)][codes]


def unique_columns(table: RealTable) -> list[str]:
    """Those that could be its key, likeliest first. An export may repeat a row or two, or end in a row of totals."""
    names = [
        name
        for name, column in table.columns.items()
        if column.type not in _NO_KEYS and len(column.cells.counts) >= max(0.99 * table.rows, 1)
    ]
    return sorted(names, key=lambda name: not names_an_id(name))


def find_links(tables: Mapping[str, RealTable], progress: Progress) -> list[Link]:
    """Each column refers to one table at most, and each table is referred to by one key."""
    found: dict[tuple[str, str], tuple[tuple[float, ...], Link]] = {}
    for parent in tables.values() if len(tables) > 1 or _may_rank(*tables.values()) else ():
        progress.stop_if_cancelled()
        for key in unique_columns(parent):
            links = list(_links_to(parent, key, tables))
            for weight, link in links:
                if weight > found.get((link.child, link.column), ((),))[0]:
                    found[link.child, link.column] = weight, link
            if links:
                break
    return [link for _, link in found.values()]


def _may_rank(table: RealTable) -> bool:
    return any(not _UPWARD.isdisjoint(words_of(name)) for name in table.columns)


def _links_to(parent: RealTable, key: str, tables: Mapping[str, RealTable]) -> Iterator[tuple[tuple[float, ...], Link]]:
    own, order = parent.columns[key], list(tables)
    keys = labels_of(own)
    numbers = pd.to_numeric(keys, errors="coerce")
    for child in tables.values():
        for name, column in child.columns.items():
            if column is own or column.type in _NO_KEYS or column.cells.counts.empty:
                continue
            link = Link(child.name, name, parent.name, key)
            if child is parent and not _named_alike(link):
                continue
            probe = column.cells.probe.str.lower().str.replace(r"^0*(\d+?)(\.0+)?$", r"\1", regex=True)
            if probe.isin(keys).mean() < LEAST_FOUND / 2:
                continue
            rows = resolve(link, tables)[(column.cells.texts != "").to_numpy()]
            is_unique = len(column.cells.counts) >= 0.99 * child.rows
            # Of two tables with the same key, the one with more rows, or the earlier, is the parent.
            is_above = (child.rows, -order.index(child.name)) > (parent.rows, -order.index(parent.name))
            found = float(np.mean(rows >= 0))
            if found < LEAST_FOUND or (is_unique and is_above and not _names_table(name, parent.name)):
                continue
            if _names_table(name, child.name) and is_unique:
                continue
            if named := _named_alike(link):
                yield (named, found, parent.rows), link
            elif len(probe) >= 3 and (numbers.isna().mean() > 0.5 or _spans(column, numbers, link, is_unique)):
                yield (0, found, -parent.rows), link


def _named_alike(link: Link) -> int:
    if link.child == link.parent:
        return int(not _UPWARD.isdisjoint(words_of(link.column)))
    if _names_table(link.column, link.parent):
        return 2
    stem = _stem(link.key)
    return int(bool(stem) and stem not in ("name", "code") and _stem(link.column).endswith(stem))


def _names_table(header: str, table: str) -> bool:
    stem, name = _stem(header), re.sub(r"(ies|es|en|s|e|n|y)$", "", _stem(table))
    return len(name) >= 3 and bool(re.search(rf"{re.escape(name)}(ies|es|en|s|e|n|y)?$", stem))


def _stem(header: str) -> str:
    """Without the words that only say "number": "kunden" for KundenNr, and "" for id."""
    words = [word for word in words_of(header) if word not in NUMBERING | {"key", "fk", "tbl", "dim"}]
    return re.sub(r"(?<=\w{3})(nummer|number|nr|id|code)$", "", "".join(words))


def _spans(column: TypedColumn, keys: pd.Series, link: Link, is_unique: bool) -> bool:
    """Small numbers lie inside any row numbering. A link under another name reaches from end to end of it."""
    values = pd.to_numeric(labels_of(column), errors="coerce").dropna()
    if values.empty:
        return False
    margin = 0.1 * (keys.max() - keys.min())
    is_whole = values.min() <= keys.min() + margin and values.max() >= keys.max() - margin
    is_telling = keys.min() >= 1_000 or (values.nunique() >= 20 and values.max() <= keys.max())
    return bool(is_whole and is_telling and not is_unique and (names_an_id(column.name) or values.nunique() > 50))


def refuse_composite_links(tables: Mapping[str, RealTable], links: Sequence[Link]) -> None:
    """A table that only two columns together tell apart, and another that repeats both."""
    for parent, child in itertools.permutations(tables.values(), 2):
        linked = {link.column for link in links if link.child == parent.name}
        shared = [name for name in parent.columns if name in child.columns and name not in unique_columns(parent)]
        shared = [name for name in shared if parent.columns[name].type not in _NO_KEYS]
        for pair in itertools.combinations(shared[:6], 2):
            if len(linked & set(pair)) != 1 or any(
                {link.child, link.parent} == {parent.name, child.name} for link in links
            ):
                continue
            if combined(*(codes_of(parent.columns[name]) for name in pair)).max() + 1 < parent.rows:
                continue
            own, theirs = (
                pd.MultiIndex.from_arrays([labels_of(each.columns[name]) for name in pair]) for each in (parent, child)
            )
            if theirs.isin(own).all() and theirs.nunique() < parent.rows + theirs.has_duplicates:
                raise composite_link(child.name, pair, parent.name)


def composite_link(child: str, columns: Sequence[str], parent: str) -> BadShape:
    names = " and ".join(f"“{name}”" for name in columns)
    return BadShape(
        f"“{child}” refers to “{parent}” by {names} together, and MUSE cannot keep a link of several columns. "
        f"Give “{parent}” one id column to refer to, or leave “{child}” out."
    )
