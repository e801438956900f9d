"""A release's receipt: a signed statement, with no secret, that this key made this file for this recipient."""

import json
from collections.abc import Iterable

from muse_app.keys.secret import commitment, in_groups
from muse_app.keys.signing import Signer, canonical, signer_of
from muse_app.library.plain import to_plain
from muse_app.library.records import Receipt, Release

RECEIPT_FORMAT = "muse-receipt"
RECEIPT_VERSION = 1


def sign_receipt(release: Release, secret: bytes, signer: Signer) -> Receipt:
    heading = {"format": RECEIPT_FORMAT, "format_version": RECEIPT_VERSION, "key_commitment": commitment(secret)}
    return json.loads(canonical(signer.sign(heading | _statement(release))))  # In the order that the history keeps.


def backing_signer(release: Release) -> str | None:
    """The signer's fingerprint, if the release has an intact receipt that says what the release says."""
    receipt = release.receipt or {}
    agrees = all(receipt.get(name) == value for name, value in _statement(release).items())
    same_key = in_groups(str(receipt.get("key_commitment"))[:20]) == release.key_fingerprint
    return signer_of(receipt) if agrees and same_key else None


def signers(releases: Iterable[Release]) -> list[str]:
    """The fingerprints that these releases' receipts bear."""
    signatures = [((each.receipt or {}).get("signature"), each) for each in releases]
    samples = {str(signature.get("signer")): each for signature, each in signatures if isinstance(signature, dict)}
    return list(filter(None, map(backing_signer, samples.values())))


def _statement(release: Release) -> Receipt:
    """Not the purpose, which is a note for the team: a receipt goes to outsiders."""
    file = {"name": release.file_name, "sha256": release.sha256, "rows": release.rows}
    return {
        "time": release.time,
        "key_fingerprint": release.key_fingerprint,
        "profiles": release.profiles,
        "recipient": release.recipient,
        "file": to_plain(file),
    }
