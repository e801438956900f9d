"""From bytes to text."""

from __future__ import annotations

import contextlib
import io
import math
from collections.abc import Iterator
from typing import TextIO

import charset_normalizer

from muse_app.tables.read.member import Member
from muse_app.tables.sheet import STAGE, UnreadableFile

_EVIDENCE_BYTES = 1 << 16


def detect_encoding(member: Member) -> str:
    """Judged on the first stretch that is more than ASCII, which may lie far into the file."""
    while (evidence := member.file.read(_EVIDENCE_BYTES)) and evidence.isascii() and b"\0" not in evidence:
        member.progress.update(STAGE, 0)
    wide = evidence.count(0) > len(evidence) / 50
    evidence += b"" if wide else member.file.readline(_EVIDENCE_BYTES)
    likely = ["utf_32", "utf_16", "utf_16_le"] if wide else ["utf_8", "cp1252"]
    matches = charset_normalizer.from_bytes(
        evidence, cp_isolation=likely, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise _undecodable()
    return min((match.encoding for match in matches), key=likely.index).replace("_", "-")


def _undecodable() -> UnreadableFile:
    return UnreadableFile(
        "The file is not a table, or its text is damaged or in an unusual encoding. "
        "Choose its encoding, or save it again as CSV UTF-8."
    )


@contextlib.contextmanager
def open_text(member: Member, encoding: str) -> Iterator[TextIO]:
    member.file.seek(0)
    try:
        file = io.TextIOWrapper(member.file, encoding, newline="")
    except LookupError:
        raise UnreadableFile(f"There is no text encoding called {encoding}. Try utf-8 or cp1252.", "options") from None
    try:
        with file:
            yield file
    except UnicodeError:
        raise _undecodable() from None
