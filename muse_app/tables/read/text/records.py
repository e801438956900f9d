"""Reading JSON: one record a line, or a list of records."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import numpy as np

from muse_app.tables.read.gathering import MixedColumn
from muse_app.tables.read.layout import named_sheet
from muse_app.tables.sheet import ReadOptions, Sheet, UnreadableFile, check_size

BATCH_ROWS = 10_000
#: Comments and code fences around JSON.
JSON_REMARKS = ("//", "#", "```")


def read_json(
    file: TextIO, options: ReadOptions, report: Callable[[], float], max_rows: int | None, is_list: bool
) -> Sheet | None:
    """One record a line, or one list of records. Nested fields become columns such as "address.city"."""
    records = itertools.islice(_listed(file) if is_list else _lines(file), max_rows)
    columns: dict[str, MixedColumn] = {}
    numbers: list[int] = []
    while batch := list(itertools.islice(records, BATCH_ROWS)):
        rows = [_flat(record) if dict in map(type, record.values()) else record for _, record in batch]
        names = dict.fromkeys(itertools.chain(columns, *rows))
        check_size(len(numbers) + len(rows), len(names))
        for name in names:
            if name not in columns:
                columns[name] = MixedColumn(blanks=len(numbers))
            columns[name].extend([row.get(name) for row in rows])
        numbers += [number for number, _ in batch]
        report()
    typed = [column.typed(column.as_text(), np.arange(len(numbers))) for column in columns.values()]
    return named_sheet(list(columns), typed, np.array(numbers), ReadOptions(encoding=options.encoding))


def _lines(file: TextIO) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(file, 1):
        if (line := line.strip("\ufeff\x1a\x1e \t\r\n,")) and not line.startswith(JSON_REMARKS):
            yield number, _record(_decoded(line, number), f"Line {number:,}")


def _listed(file: TextIO) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, record in enumerate(_decoded(file.read().removeprefix("\ufeff"), 1), 1):
        yield number, _record(record, f"Item {number:,}")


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
