"""Reading formats whose columns have names of their own: Parquet and JSON Lines."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from muse_app.progress import Progress
from muse_app.tables.read.file_kinds import JSON_REMARKS
from muse_app.tables.read.gathering import CODED_TEXT, MixedColumn, text_column
from muse_app.tables.read.layout import unique_names
from muse_app.tables.sheet import (
    MAX_UNPACKED_BYTES,
    STAGE,
    ReadOptions,
    Sheet,
    UnreadableFile,
    check_size,
    damaged,
    too_large,
)
from muse_app.tables.values.number_parsing import EXACT_DIGITS

BATCH_ROWS = 10_000
MAX_PARQUET_BYTES = 10 * MAX_UNPACKED_BYTES


def read_parquet(path: Path, progress: Progress, max_rows: int | None) -> Sheet | None:
    try:
        with pa.OSFile(str(path)) as file:
            table = _parquet_table(file, progress, max_rows)
    except (pa.ArrowException, OSError):
        raise damaged("Parquet file") from None
    if not len(table):
        return None
    names, columns = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        progress.update(STAGE, 0.9)
        if not re.fullmatch(r"__index_level_\d+__", name):
            names.append(name)
            columns.append(_from_arrow(column))
    return _sheet(names, columns, np.arange(len(table)) + 2, ReadOptions())


def _parquet_table(file: pa.NativeFile, progress: Progress, max_rows: int | None) -> pa.Table:
    facts = pq.read_metadata(file)
    check_size(facts.num_rows, facts.num_columns)
    if sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups)) > MAX_PARQUET_BYTES:
        raise too_large(f"unpacks to more than {MAX_PARQUET_BYTES // 10**9} GB")
    texts = [field.name for field in facts.schema.to_arrow_schema() if field.type in (pa.string(), pa.large_string())]
    reader = pq.ParquetFile(file, metadata=facts, read_dictionary=texts)
    batches, rows = [], 0
    for batch in reader.iter_batches(max_rows or 25 * BATCH_ROWS):
        batches.append(batch)
        rows += len(batch)
        progress.update(STAGE, 0.9 * rows / max(facts.num_rows, 1))
        if max_rows and rows >= max_rows:
            break
    return pa.Table.from_batches(batches, reader.schema_arrow)


def _from_arrow(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_dictionary(column.type):
        if column.type.value_type in (pa.string(), pa.large_string()):
            return text_column(column.cast(CODED_TEXT).chunks)
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_time(kind):
        column = column.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.timestamp("us"))
    elif pa.types.is_date(kind):
        column = column.cast(pa.timestamp("us"))
    elif pa.types.is_decimal(kind) or (pa.types.is_integer(kind) and column.null_count):
        numbers = column.cast(pa.string())
        # A float would change the last digits of a long id.
        long = pc.any(pc.match_substring_regex(numbers, rf"^-?\d{{{EXACT_DIGITS + 1}}}")).as_py()
        return text_column(numbers.chunks) if long else numbers.cast(pa.float64()).to_pandas()
    elif pa.types.is_boolean(kind):
        return column.to_pandas(types_mapper={kind: pd.BooleanDtype()}.get if column.null_count else None)
    elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_timestamp(kind)):
        other = MixedColumn()
        other.extend(column.to_pylist())
        return other.as_text()
    return column.to_pandas()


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
    return _sheet(list(columns), typed, np.array(numbers), ReadOptions(encoding=options.encoding))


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


def _sheet(names: list[str], columns: list[pd.Series], numbers: np.ndarray, options: ReadOptions) -> Sheet | None:
    frame = pd.DataFrame(dict(zip(unique_names(names), columns, strict=True)), copy=False)
    return Sheet("", frame, True, numbers, options) if columns else None
