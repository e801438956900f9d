"""Telling what sort of text a file is, and reading it as that."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator

from muse_app.tables.read.file_kinds import EXPORT, not_read
from muse_app.tables.read.member import Found, Member
from muse_app.tables.read.text.delimited import read_delimited
from muse_app.tables.read.text.encoding import detect_encoding, open_text
from muse_app.tables.read.text.records import JSON_REMARKS, read_json
from muse_app.tables.sheet import MAX_UNPACKED_BYTES, STAGE, too_large

#: Text whose tables have no separator is held in memory whole.
MAX_WHOLE_BYTES = MAX_UNPACKED_BYTES // 10


def read_text(member: Member) -> Iterator[Found]:
    encoding = member.options.encoding or detect_encoding(member)
    options = dataclasses.replace(member.options, encoding=encoding, sheet=None)
    with open_text(member, encoding) as file:

        def report() -> float:
            done = member.file.tell() / member.size
            member.progress.update(STAGE, 0.9 * done)
            return done

        kind = _text_format(file.read(4096))
        file.seek(0)
        if kind == "delimited":
            yield read_delimited(file, options, report, member.max_rows)
            return
        if kind == "json list" and member.size > MAX_WHOLE_BYTES:
            raise too_large(f"is one JSON list of more than {MAX_WHOLE_BYTES // 10**6} MB")
        yield read_json(file, options, report, member.max_rows, is_list=kind == "json list")


def _text_format(start: str) -> str:
    start = start.lstrip("\ufeff \t\r\n")
    if re.match(r"<(\?xml|!doctype|html|table|head|body|meta|svg)", start, re.IGNORECASE):
        raise not_read("a web page or XML", "If a spreadsheet opens it, save it from there as XLSX.")
    if len(re.findall(r"[\x00-\x08\x0e-\x19\ufffe]", start)) > len(start) / 50:
        raise not_read("binary data", EXPORT, "no table")
    lines = (line for line in start.splitlines() if not line.startswith(JSON_REMARKS))
    if re.match(r'\s*\{\s*["}]', "".join(lines)):
        return "json lines"
    return "json list" if re.match(r'\[\s*(\{\s*["}]|\]\s*$)', start) else "delimited"
