"""Releases and checks as one list, to search, to export, and to give a receipt or a result again."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from muse_app import atomic
from muse_app.errors import UserError
from muse_app.keys.signing import readable
from muse_app.library.library import Library
from muse_app.library.plain import from_plain
from muse_app.library.receipts import backing_signer
from muse_app.library.records import VERDICT_WORDS, CheckRecord, Release
from muse_app.progress import Progress
from muse_app.tables.write.saving import save_table
from muse_app.workflows.checking.files import printable
from muse_app.workflows.checking.result import CheckResult
from muse_app.workflows.outputs import check_output

COLUMNS = (
    "Time (UTC)", "Event", "File", "Result", "Recipients", "Key", "Key fingerprint", "Generator", "Purpose", "Rows",
    "z-score", "Threshold", "SHA-256",
)  # fmt: skip
_FEW_CHECKS = 30
_EXPORTED_AT_ONCE = 5_000  # pandas holds the interpreter's lock while it builds a frame, and so freezes the window
_NUMBER_COLUMNS = {"Rows": "Int64", "z-score": "float64", "Threshold": "float64"}


@dataclass(frozen=True, slots=True)
class Entry:
    cells: dict[str, str]  # The text under each of COLUMNS, in their order.
    searched_text: str
    record: Release | CheckRecord


def history(library: Library, search: str = "") -> list[Entry]:
    """Newest first. An entry must hold every word of `search`, whatever its case or accents."""
    key_names: dict[str | None, str] = {key.fingerprint: key.name for key in library.keys()}
    records: list[Release | CheckRecord] = [*library.releases(), *library.checks()]
    records.sort(key=_time)
    return matching([_entry(record, key_names) for record in reversed(records)], search)


def matching(entries: Sequence[Entry], search: str) -> list[Entry]:
    """Narrow a list that is already loaded, as the user types."""
    words = _fold(search).split()
    kept = list(entries)
    for word in words:
        kept = [entry for entry in kept if word in entry.searched_text]
    return kept


def with_checks(entries: Sequence[Entry], checks: str) -> list[Entry]:
    """The releases, with `all` the checks, the `found` ones or `none`."""
    return [each for each in entries if isinstance(each.record, Release) or checks in ("all", each.record.verdict)]


def fullest_view(entries: Sequence[Entry]) -> str:
    """The most checks that do not bury the releases, as one scan of a folder would."""
    releases = len(with_checks(entries, "none"))
    fitting = (checks for checks in ("all", "found") if len(with_checks(entries, checks)) - releases <= _FEW_CHECKS)
    return next(fitting, "none" if releases else "found")


def save_receipt(release: Release, destination: Path, library: Library | None = None, replace: bool = False) -> None:
    """The receipt as it was signed at the release: nothing is signed anew, so it needs no secret."""
    if release.receipt is None:
        why = "was made before MUSE signed receipts" if release.key_fingerprint else "carries no mark"
        raise UserError(f"This table {why}, so it has no receipt.")
    if backing_signer(release) is None:
        raise UserError("This entry was edited outside MUSE and no longer fits its receipt. Import the key's backup.")
    check_output(destination, library=library, replace=replace)
    with atomic.draft(destination) as path:
        path.write_bytes(readable(release.receipt))


def reopen(check: CheckRecord) -> CheckResult:
    """The result as it was on the day. The file need not be there any more."""
    try:
        return from_plain(CheckResult, check.result)
    except (TypeError, ValueError):
        raise UserError("The history holds only the outcome of this check. Check the file again to see more.") from None


def export_history(
    entries: Sequence[Entry],
    destination: Path,
    progress: Progress | None = None,
    *,
    library: Library | None = None,
    replace: bool = False,
) -> None:
    """To CSV or XLSX, by the suffix."""
    check_output(destination, library=library, replace=replace)
    progress, frames = progress or Progress(), []
    for start in range(0, max(len(entries), 1), _EXPORTED_AT_ONCE):
        progress.update(f"Saving {destination.name}", start / max(len(entries), 1) / 2)
        cells = [entry.cells for entry in entries[start : start + _EXPORTED_AT_ONCE]]
        frames.append(frame := pd.DataFrame(cells, columns=list(COLUMNS), dtype=str))
        for name, dtype in _NUMBER_COLUMNS.items():
            frame[name] = pd.to_numeric(frame[name], errors="coerce").astype(pd.api.types.pandas_dtype(dtype))
    save_table(pd.concat(frames, ignore_index=True), destination, progress=progress)


def _time(record: Release | CheckRecord) -> datetime:
    time = datetime.fromisoformat(record.time)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _entry(record: Release | CheckRecord, key_names: dict[str | None, str]) -> Entry:
    values = {
        "Time (UTC)": _time(record).isoformat(" ")[:19],
        "File": record.file_name,
        "Key": record.key_fingerprint and key_names.get(record.key_fingerprint, "(deleted)"),
        "Key fingerprint": record.key_fingerprint,
        "SHA-256": record.sha256,
        **(_release_values(record) if isinstance(record, Release) else _check_values(record)),
    }
    cells = dict.fromkeys(COLUMNS, "") | {name: printable(text) for name, text in values.items() if text}
    return Entry(cells, _fold(" ".join(cells.values())), record)


def _release_values(release: Release) -> dict[str, str | None]:
    return {
        "Event": "Release",
        "Result": "Marked" if release.key_fingerprint else "Unmarked",
        "Recipients": release.recipient,
        "Generator": release.generator,
        "Purpose": release.purpose,
        "Rows": str(release.rows),
    }


def _check_values(check: CheckRecord) -> dict[str, str | None]:
    return {
        "Event": "Check",
        "Result": VERDICT_WORDS.get(check.verdict, check.verdict),
        "Recipients": "; ".join(check.recipients),
        "z-score": None if check.z is None else f"{check.z:.2f}",
        "Threshold": None if check.threshold is None else f"{check.threshold:.2f}",
    }


def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold()
    return letters if letters.isascii() else "".join(c for c in letters if not unicodedata.combining(c))
