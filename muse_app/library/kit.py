"""The kit: one encrypted file with a key and all that a check needs beside it. It is also the key's backup."""

import base64
import json
import typing
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from muse_app.errors import UserError
from muse_app.keys import sealing
from muse_app.keys.errors import DamagedFile
from muse_app.keys.secret import SECRET_BYTES, fingerprint
from muse_app.library.names import tidy
from muse_app.library.records import Release, StoredProfile

KIT_SUFFIX = ".musekit"
MAX_KIT_BYTES = 512 * 2**20
_KIND = "muse-kit"


class NotAKit(UserError):
    """The file cannot be read, or is something else."""


@dataclass(frozen=True)
class Kit:
    name: str
    created: str  # When the key was made.
    exported: str
    secret: bytes = field(repr=False)
    profiles: list[StoredProfile]
    recipients: list[str]
    releases: list[Release]

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.secret)


def seal_kit(kit: Kit, passphrase: str) -> bytes:
    plain = json.dumps(asdict(kit), default=lambda data: base64.b64encode(data).decode()).encode()
    return sealing.seal(_KIND, plain, passphrase, label=kit.fingerprint)


def fingerprint_on(path: Path) -> str | None:
    """Which key a kit says that it holds, without the passphrase. None for any other file."""
    header = sealing.read_header(_KIND, _read(path, sealing.MAX_HEADER_BYTES))
    return None if header is None else str(header.get("label"))


def check_is_kit(path: Path) -> None:
    """Quick, so that nobody types a passphrase for the wrong file."""
    if fingerprint_on(path) is None:
        raise NotAKit(f"{path.name} is not a MUSE kit or backup, or is damaged. Choose the file that MUSE exported.")
    if path.stat().st_size > MAX_KIT_BYTES:
        raise NotAKit(f"{path.name} is too large: a kit holds at most {MAX_KIT_BYTES // 2**20} MB.")


def read_kit(path: Path, passphrase: str) -> Kit:
    check_is_kit(path)
    plain = sealing.unseal(_KIND, _read(path), passphrase, path.name)
    try:
        return _parse(json.loads(plain))
    except (KeyError, TypeError, ValueError, RecursionError, UserError) as error:
        raise DamagedFile(f"{path.name} is damaged: its contents are not a kit's. Export the kit again.") from error


def _read(path: Path, size: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise NotAKit(f"Could not open {path.name}: {str(error.strerror).lower()}.") from error


def _parse(fields: dict[str, Any]) -> Kit:
    """Everything is checked before anything is stored: one bad record would otherwise spoil the history for good."""
    kit = Kit(
        name=tidy(fields["name"], "key"),
        created=fields["created"],
        exported=fields["exported"],
        secret=base64.b64decode(fields["secret"], validate=True),
        profiles=[
            StoredProfile(profile["id"], profile["name"], base64.b64decode(profile["data"], validate=True))
            for profile in fields["profiles"]
        ],
        recipients=[tidy(name, "recipient") for name in fields["recipients"]],
        releases=[Release(**release) for release in fields["releases"]],
    )
    _check_types(StoredProfile, kit.profiles)
    _check_types(Release, kit.releases)
    for time in (kit.created, kit.exported, *(release.time for release in kit.releases)):
        datetime.fromisoformat(time)
    if len(kit.secret) != SECRET_BYTES or {release.key_fingerprint for release in kit.releases} - {kit.fingerprint}:
        raise ValueError("the secret does not fit the records")
    return kit


def _check_types(record_class: type, records: list[Any]) -> None:
    for name, expected in typing.get_type_hints(record_class).items():
        if not all(isinstance(getattr(record, name), expected) for record in records):
            raise TypeError(name)
