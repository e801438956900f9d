"""What the library holds. Nothing here is secret. Times are ISO 8601 in UTC."""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class KeyInfo:
    id: str  # The secret's name in its store.
    name: str
    fingerprint: str
    created: str
    store: str  # "keychain", "file" or "memory"


@dataclass(frozen=True)
class StoredProfile:
    id: str
    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Release:
    """One table that was made."""

    time: str
    key_fingerprint: str | None  # None for an unmarked table.
    profile_id: str | None
    generator: str
    recipient: str | None
    purpose: str | None
    rows: int
    sha256: str | None
    file_name: str | None
    scheme: str | None


@dataclass(frozen=True)
class CheckRecord:
    """One file that was checked."""

    time: str
    file_name: str
    sha256: str | None
    verdict: str
    z: float | None
    threshold: float | None
    key_fingerprint: str | None
    recipients: list[str]
    settings: dict[str, Any]  # Anything that JSON can hold.


def to_json(record: Release | CheckRecord) -> str:
    """The stored form, the same for equal records. NumPy's numbers become Python's."""
    return json.dumps(asdict(record), sort_keys=True, default=lambda number: number.item())
