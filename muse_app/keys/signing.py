"""Ed25519 signatures on JSON documents, which anyone can check with no key."""

import hashlib
import json
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from muse_app.keys.secret import in_groups

Document = dict[str, Any]
_FINGERPRINT_DIGITS = 32


class Signer:
    def __init__(self, secret: bytes) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(secret)
        self._identity = _identity(self._private.public_key().public_bytes_raw())
        self.fingerprint = self._identity["signer"]

    def sign(self, document: Document) -> Document:
        """The document with a field `signature`, which covers all the others and the signer's own public key."""
        value = self._private.sign(canonical(document | {"signature": self._identity}))
        return document | {"signature": self._identity | {"value": value.hex()}}


def signer_of(document: Document) -> str | None:
    """The fingerprint of whoever signed it, or None unless it is exactly what they signed."""
    try:
        public, value = (bytes.fromhex(document["signature"][name]) for name in ("public_key", "value"))
        identity = _identity(public)
        Ed25519PublicKey.from_public_bytes(public).verify(value, canonical(document | {"signature": identity}))
    except (InvalidSignature, KeyError, TypeError, ValueError):
        return None
    return identity["signer"] if document["signature"] == identity | {"value": value.hex()} else None


def readable(document: Document) -> bytes:
    """The document as a file. A file's name need not be valid Unicode, and then gets JSON's own escapes."""
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def canonical(document: Document) -> bytes:
    """The bytes that are signed. Every signature rests on this form: never change it."""
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def _identity(public: bytes) -> dict[str, str]:
    signer = in_groups(hashlib.sha256(public).hexdigest()[:_FINGERPRINT_DIGITS])
    return {"algorithm": "Ed25519", "public_key": public.hex(), "signer": signer}
