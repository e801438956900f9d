"""A chain of digests over the keys' dates, the releases and the checks, which shows an entry changed or removed.

It has no secret, so a programmer can rebuild it: only a receipt in someone else's hands is proof against that.
"""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from muse_app.library.records import now

# The text of which the ledger holds a digest, for each kind of entry. The columns that sort and select count too.
_ENTRIES = {
    "key": "SELECT fingerprint || created FROM keys",
    "release": "SELECT time || ifnull(fingerprint, '') || record FROM releases",
    "check": "SELECT time || ifnull(sha256, '') || record FROM checks",
}


@dataclass(frozen=True)
class Audit:
    """`since` is when the chain began: it knows nothing of what was done to the history before."""

    since: str | None
    rebuilt: str | None  # When the library was found lost or damaged.
    changed: int
    missing: int
    broken: bool

    @property
    def edited(self) -> bool:
        return bool(self.changed or self.missing or self.broken)

    @property
    def warnings(self) -> list[str]:
        lines = []
        if self.changed:
            lines.append(f"The history was edited outside MUSE. Entries changed or added: {self.changed:,}.")
        if self.missing:
            lines.append(f"The history has gaps. Entries removed outside MUSE: {self.missing:,}.")
        if self.broken:
            lines.append(
                "The history was edited outside MUSE, or has gaps: the chain that links its entries is broken."
            )
        if self.rebuilt:
            lines.append(
                f"The list of keys and the history were found lost or damaged on {self.rebuilt[:10]}. MUSE recovered "
                "what it could, and the history before then may have gaps. Import your backups to be sure."
            )
        return lines


def begin(connection: sqlite3.Connection) -> None:
    """Start the chain over what is there."""
    note(connection, "begun")
    for kind, select in _ENTRIES.items():
        _append(connection, kind, _digests(connection, select))


def note(connection: sqlite3.Connection, event: str) -> None:
    _append(connection, event, [now()])


def enter(connection: sqlite3.Connection, kind: str, rowid: int | None, withdrawn: bool = False) -> None:
    """Call it after adding or changing a row, or before taking a release back."""
    digests = _digests(connection, f"{_ENTRIES[kind]} WHERE rowid = ?", rowid)
    _append(connection, "withdrawn" if withdrawn else kind, digests)


def audit(connection: sqlite3.Connection) -> Audit:
    entered: dict[str, Counter[str]] = {kind: Counter() for kind in (*_ENTRIES, "withdrawn", "begun", "rebuilt")}
    previous, length, broken = "", 0, False
    for kind, value, link in connection.execute("SELECT kind, value, link FROM ledger ORDER BY number"):
        broken |= link != _link(previous, kind, value)
        entered.get(kind, Counter())[value] += 1
        previous, length = link, length + 1
    # SQLite's own count of the rows ever added shows a chain that was cut short.
    broken |= connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'ledger'").fetchone() != (length,)
    entered["release"] -= entered["withdrawn"]
    changed = missing = 0
    for kind, select in _ENTRIES.items():
        present = Counter(_digests(connection, select))
        unknown = (present - entered[kind]).total()
        changed += unknown
        if kind != "key":  # Keys may be deleted.
            missing += max((entered[kind] - present).total() - unknown, 0)
    return Audit(min(entered["begun"], default=None), max(entered["rebuilt"], default=None), changed, missing, broken)


def _digests(connection: sqlite3.Connection, select: str, *values: object) -> list[str]:
    return [hashlib.sha256(text.encode()).hexdigest() for (text,) in connection.execute(select, values)]


def _append(connection: sqlite3.Connection, kind: str, values: Iterable[str]) -> None:
    (link,) = connection.execute("SELECT link FROM ledger ORDER BY number DESC LIMIT 1").fetchone() or ("",)
    for value in values:
        link = _link(link, kind, value)
        connection.execute("INSERT INTO ledger (kind, value, link) VALUES (?, ?, ?)", (kind, value, link))


def _link(previous: str, kind: str, value: str) -> str:
    return hashlib.sha256(f"{previous} {kind} {value}".encode()).hexdigest()
