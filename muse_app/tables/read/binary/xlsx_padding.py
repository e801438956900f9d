"""The leading zeros that an XLSX file keeps only in a number format, as Excel's postcode format does."""

from __future__ import annotations

import itertools
import re
import zipfile
from typing import IO
from xml.etree import ElementTree

from muse_app.tables.values.distinct import commonest

_JUDGED_CELLS = 5000


def part_and_padding(file: IO[bytes], sheet: str) -> tuple[str, dict[int, int]]:
    """A sheet's part of the archive, and the digits of each column (0 is A) with a format such as 00000."""
    part = ""
    try:
        with zipfile.ZipFile(file) as archive:
            part = _part_of(archive, sheet)
            widths = _format_widths(archive)
            return part, _column_widths(archive, part, widths) if any(widths) else {}
    except (zipfile.BadZipFile, LookupError, ElementTree.ParseError):
        return part, {}  # Another kind of workbook, or one with no formats.


def column_number(letters: str) -> int:
    """1 for A, 27 for AA."""
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _format_widths(archive: zipfile.ZipFile) -> list[int]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    formats = (codes.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/*"))
    return [len(code) if re.fullmatch("00+", code) else 0 for code in formats]


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    tabs = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    link = {tab.get("name"): value for tab in tabs for key, value in tab.items() if key.endswith("}id")}[sheet]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    return "xl/" + {each.get("Id"): each.get("Target", "") for each in links}[link].removeprefix("/xl/")


def _column_widths(archive: zipfile.ZipFile, name: str, widths: list[int]) -> dict[int, int]:
    votes: dict[int, list[tuple[int, int]]] = {}
    with archive.open(name) as part:
        cells = (element for _, element in ElementTree.iterparse(part) if element.tag.endswith("}c"))
        for cell in itertools.islice(cells, _JUDGED_CELLS):
            if cell.get("t", "n") == "n" and len(cell):
                column = column_number(cell.get("r", "").rstrip("0123456789")) - 1
                votes.setdefault(column, []).append((widths[int(cell.get("s", 0))], 1))
    return {column: width for column, seen in votes.items() if (width := commonest(seen, 0))}
