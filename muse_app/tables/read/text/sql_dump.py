"""Reading the rows of a SQL dump from its INSERT and COPY statements. Nothing in it is run.

A SQL parser builds a tree for every value, which takes minutes on a large dump. Patterns that only find the
statements and their values are enough here.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from muse_app.tables.read.gathering import TextColumn, typed_series
from muse_app.tables.read.layout import named_sheet
from muse_app.tables.read.member import Member
from muse_app.tables.sheet import STAGE, ReadOptions, Sheet, check_size
from muse_app.tables.values.number_parsing import EXACT_DIGITS

BATCH_ROWS = 20_000
_FLAGS = re.IGNORECASE | re.DOTALL | re.VERBOSE
_NAME = r"""(?:"(?:[^"]|"")*+"|`[^`]*+`|\[[^]\n]*+\]|'[^']*+'|[\w$]++)"""
_TABLE = rf"{_NAME}(?:\.{_NAME})*+"
_NAMES = rf"\s*+(?:\(((?:\s*+{_NAME}\s*+,?)++)\))?\s*+"
_PLAIN_TEXT, _ESCAPED_TEXT = r"'(?:[^']++|'')*+'", r"'(?:[^'\\]++|\\.|'')*+'"
_REMARK = r"--[^\n]*+|/\*.*?(?:\*/|\Z)"
_CONSTRAINT = re.compile(
    r"(constraint|primary|foreign|unique|check|exclude)\b|((fulltext|spatial)\s+)?(key|index)\s*[`(\"]", _FLAGS
)
_MYSQL = re.compile(r"(?i)(?:MySQL|MariaDB) dump|(?:TABLE|EXISTS|INTO) `|\w\\'\w")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "", "b": "", "Z": ""}
_NUMBER = rf"^(-?(0|[1-9]\d{{0,{EXACT_DIGITS - 1}}})(\.\d+)?([eE][-+]?\d+)?)?$"


class _Grammar:
    """MySQL escapes with backslashes in every text, and the others only in one that starts with E."""

    def __init__(self, backslashes: bool) -> None:
        self.backslashes = backslashes
        text = _ESCAPED_TEXT if backslashes else rf"(?<=\W[Ee]){_ESCAPED_TEXT}|{_PLAIN_TEXT}"
        text += r"""|"(?:[^"\\]++|\\.)*+" """
        group = r"(?!)"
        for _ in range(4):
            inner, group = group, rf"""\((?:[^'"();]++|{text}|{group})*+\)"""
        self.text = re.compile(text, _FLAGS)
        self.row = re.compile(rf"\s*+(?:(?:{_REMARK})\s*+)*+({group})\s*+(,?)", _FLAGS)
        self.cell = re.compile(rf"""[(,]\s*+((?:[^'"(),]++|{text}|{inner})*+)""", _FLAGS)
        self.remark = re.compile(rf"({text})|{_REMARK}", _FLAGS)
        self.statement = re.compile(
            rf"""(?:INSERT|REPLACE)\s++(?:(?:OR\s+\w+|IGNORE|INTO)\s++)*+(?P<insert>{_TABLE}){_NAMES}
                (?:OVERRIDING\s\w+\sVALUE\s++)?VALUES?
            |COPY\s++(?P<copy>{_TABLE}){_NAMES}FROM\s++stdin;\r?(?=\n)
            |CREATE\s++(?:\w++\s++)??TABLE\s++(?:IF\sNOT\sEXISTS\s++)?(?P<create>{_TABLE})\s*+
                (?P<body>\((?:{_REMARK}|[^'"();]|{text}|{group})*+\))
            |{_REMARK}|{text}|\$(?P<tag>\w*+)\$.*?(?:\$(?P=tag)\$|\Z)|'.*""",
            _FLAGS,
        )


@dataclass
class _Table:
    #: From CREATE TABLE: each column's name, and whether it holds text.
    declared: dict[str, bool] = field(default_factory=dict)
    columns: dict[str, list[pa.Array]] = field(default_factory=dict)
    texts: set[str] = field(default_factory=set)
    rows: int = 0

    def add(self, names: list[str], rows: list[list[str]], decode: Callable[[pa.Array], tuple[pa.Array, bool]]) -> None:
        width = max(map(len, rows))
        names = names or list(self.declared)
        names = [*names, *(f"Column {place + 1}" for place in range(len(names), width))][:width]
        check_size(self.rows + len(rows), len(self.columns.keys() | names))
        even = (row if len(row) == width else row + [""] * (width - len(row)) for row in rows)
        given = dict(zip(names, zip(*even, strict=True), strict=True))
        for name in dict.fromkeys([*self.columns, *given]):
            coded = pa.array(given.get(name, [""] * len(rows)), pa.string()).dictionary_encode()
            values, is_text = decode(coded.dictionary)
            chunks = self.columns.setdefault(name, [pa.repeat("", self.rows).dictionary_encode()])
            chunks.append(pa.DictionaryArray.from_arrays(coded.indices, values))
            if is_text or self.declared.get(name):
                self.texts.add(name)
        self.rows += len(rows)

    def column(self, name: str) -> pd.Series:
        """Bare numbers are typed, so that 1.234 cannot be taken for a thousand."""
        cells = TextColumn.of(self.columns[name])
        if name in self.texts or not pc.all(pc.match_substring_regex(cells.texts, _NUMBER)).as_py():
            return cells.series()
        return typed_series(cells, pa.float64())


def read_sql(member: Member, text: str) -> Iterator[Sheet | None]:
    dump = _Dump(member, text)
    dump.scan()
    for name, table in dump.tables.items():
        columns = [table.column(each) for each in table.columns]
        sheet = named_sheet(list(table.columns), columns, np.arange(table.rows) + 2, ReadOptions(sheet=name))
        if sheet and name in dump.broken:
            sheet.notes.append("A statement for this table breaks off, so the file may be truncated.")
        yield sheet


class _Dump:
    def __init__(self, member: Member, text: str) -> None:
        self._member, self._text = member, text
        self._grammar = _Grammar(bool(_MYSQL.search(text[:1_000_000])))
        self.tables: dict[str, _Table] = {}
        self.broken: set[str] = set()
        #: Rows of INSERT statements that wait for a full batch, by the table and columns as the statement spells them.
        self._waiting: dict[tuple[str, str], list[list[str]]] = {}

    def scan(self) -> None:
        at = 0
        while found := self._grammar.statement.search(self._text, at):
            at = found.end()
            if found["insert"]:
                at = self._insert((found["insert"], found[2] or ""), at)
            elif found["copy"]:
                at = self._copy(found["copy"], found[4] or "", at)
            elif found["create"]:
                parts = self._grammar.cell.findall(self._grammar.remark.sub(r"\1", found["body"]))
                columns = (
                    re.match(rf"({_NAME})\s*(.*)", part, re.DOTALL) for part in parts if not _CONSTRAINT.match(part)
                )
                self._table(found["create"]).declared = {
                    _bare(each[1]): bool(re.match(r"(?i)\W?\w*(char|text)", each[2])) for each in columns if each
                }
        for target in list(self._waiting):
            self._flush(target, at)

    def _table(self, spelled: str) -> _Table:
        table = self.tables.setdefault(_table_name(spelled), _Table())
        self._member.budget.foresee(members=len(self.tables))
        return table

    def _insert(self, target: tuple[str, str], at: int) -> int:
        while row := self._grammar.row.match(self._text, at):
            at = row.end()
            waiting = self._waiting.setdefault(target, [])
            waiting.append(self._grammar.cell.findall(row[1]))
            if len(waiting) >= BATCH_ROWS:
                self._flush(target, at)
            if not row[2]:
                return at
        self.broken.add(_table_name(target[0]))
        return at

    def _flush(self, target: tuple[str, str], at: int) -> None:
        self._table(target[0]).add(_names(target[1]), self._waiting.pop(target), self._literals)
        self._member.progress.update(STAGE, 0.9 * at / len(self._text))

    def _literals(self, cells: pa.Array) -> tuple[pa.Array, bool]:
        """The values of distinct literals, and whether any is a text. Most need no more than their quotes taken off."""
        cells = pc.utf8_rtrim_whitespace(cells)
        simple = pc.match_substring_regex(cells, r"""^('[^'\\]*'|[^'"(]*)$""")
        values = pc.if_else(pc.equal(pc.ascii_upper(cells), "NULL"), "", pc.utf8_trim(cells, "'"))
        others = pa.array([self._literal(cell) for cell in cells.filter(pc.invert(simple)).to_pylist()], pa.string())
        return pc.replace_with_mask(values, pc.invert(simple), others), pc.any(pc.match_substring(cells, "'")).as_py()

    def _literal(self, cell: str) -> str:
        """The value within a cast or a call, such as DATE '2024-01-31' or CAST(1.5 AS money)."""
        if not (text := self._grammar.text.search(f" {cell}")):
            return re.sub(r"(?i)^CAST\((\S+) AS .*", r"\1", cell)
        value = text[0][1:-1].replace(text[0][0] * 2, text[0][0])
        if self._grammar.backslashes or cell[0] in "Ee":
            return _unescaped(value)
        # SQLite writes line breaks as a call that puts them back.
        if cell.startswith("replace("):
            return value.replace("\\n", "\n").replace("\\r", "\r")
        return re.sub(r"\\u(00\w\w)", lambda code: chr(int(code[1], 16)), value) if "unistr(" in cell[:7] else value

    def _copy(self, spelled: str, names: str, at: int) -> int:
        if (end := self._text.find("\n\\.", at)) < 0:
            end = self._text.rfind("\n")
            self.broken.add(_table_name(spelled))
        while at < end:
            stop = self._text.find("\n", min(at + 100 * BATCH_ROWS, end))
            rows = [line.split("\t") for line in self._text[at + 1 : stop].replace("\r", "").split("\n")]
            self._table(spelled).add(_names(names), rows, _copied)
            self._member.progress.update(STAGE, 0.9 * stop / len(self._text))
            at = stop
        return at


def _copied(cells: pa.Array) -> tuple[pa.Array, bool]:
    escaped = pc.match_substring(cells, "\\")
    values = ["" if cell == r"\N" else _unescaped(cell) for cell in cells.filter(escaped).to_pylist()]
    return pc.replace_with_mask(cells, escaped, pa.array(values, pa.string())), False


def _unescaped(text: str) -> str:
    return re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def _names(spelled: str) -> list[str]:
    return [_bare(name) for name in re.findall(_NAME, spelled)]


def _table_name(spelled: str) -> str:
    return ".".join(_names(spelled)).removeprefix("public.").removeprefix("dbo.")


def _bare(name: str) -> str:
    return name[1:-1].replace('""', '"') if name[0] in "\"`['" else name
