"""Reading JSON: one record a line, or a list of records."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import numpy as np

from muse_app.tables.read.file_kinds import no_table_in
from muse_app.tables.read.gathering import MixedColumn
from muse_app.tables.read.layout import named_sheet
from muse_app.tables.sheet import ReadOptions, Sheet, UnreadableFile, check_size

BATCH_ROWS = 10_000
#: Past this many fields, at least one cell in a hundred must be filled.
MOST_LOOSE_FIELDS = 300
#: Comments and code fences around JSON.
JSON_REMARKS = ("//", "#", "```")


def read_json_lines(file: TextIO, report: Callable[[], float], max_rows: int | None) -> Sheet | None:
    return _table(itertools.islice(_lines(file), max_rows), report, None)


def read_json_document(text: str, report: Callable[[], float], max_rows: int | None) -> Iterator[Sheet | None]:
    """A list of records, or an object that holds such lists, as a web service answers."""
    document = _decoded(text, 1)
    if not (lists := dict(_lists(document, ""))):
        raise no_table_in("JSON file")
    for name, items in lists.items():
        records = ((number, _record(item, f"Item {number:,}")) for number, item in enumerate(items[:max_rows], 1))
        yield _table(records, report, name or None)


def _lists(value: Any, name: str, depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and (isinstance(value[0], dict) if value else not name):
        yield name, value
    elif isinstance(value, dict) and depth < 5:
        for key, inner in value.items():
            yield from _lists(inner, f"{name}.{key}" if name else key, depth + 1)


def _table(
    records: Iterator[tuple[int, dict[str, Any]]], report: Callable[[], float], name: str | None
) -> Sheet | None:
    """Nested fields become columns such as "address.city"."""
    columns: dict[str, MixedColumn] = {}
    numbers: list[int] = []
    filled = 0
    while batch := list(itertools.islice(records, BATCH_ROWS)):
        rows = [_flat(record) if dict in map(type, record.values()) else record for _, record in batch]
        keys = dict.fromkeys(itertools.chain(columns, *rows))
        filled += sum(map(len, rows))
        if len(keys) > MOST_LOOSE_FIELDS and (len(numbers) + len(rows)) * len(keys) > 100 * filled:
            raise UnreadableFile(
                f"The records have more than {MOST_LOOSE_FIELDS} different fields and share next to none of them, so "
                "they are not a table. Export them with the same fields in every record.",
                "unsupported",
            )
        check_size(len(numbers) + len(rows), len(keys))
        for key in keys:
            if key not in columns:
                columns[key] = MixedColumn(blanks=len(numbers))
            columns[key].extend([row.get(key) for row in rows])
            report()
        numbers += [number for number, _ in batch]
    typed = [column.typed(column.as_text()) for column in columns.values()]
    return named_sheet(list(columns), typed, np.array(numbers), ReadOptions(sheet=name))


def _lines(file: TextIO) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(file, 1):
        if (line := line.strip("\ufeff\x1a\x1e \t\r\n,")) and not line.startswith(JSON_REMARKS):
            yield number, _record(_decoded(line, number), f"Line {number:,}")


def _decoded(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UnreadableFile(
            f"Line {first_line + getattr(error, 'lineno', 1) - 1:,} is not complete JSON, so the file is truncated or "
            "is not a table. Export it again with one record a line."
        ) from None


def _record(value: Any, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UnreadableFile(f"{where} is not a record with named fields. Export the table with one record a line.")
    return value


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{inner}": cell for inner, cell in _flat(value).items()}
        else:
            flat[name] = value
    return flat
