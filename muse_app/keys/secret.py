"""A key's secret, and the fingerprint by which people tell keys apart."""

import hashlib
import secrets

SECRET_BYTES = 32


def new_secret() -> bytes:
    return secrets.token_bytes(SECRET_BYTES)


def commitment(secret: bytes) -> str:
    """A one-way digest that no other secret has, safe to publish. Records refer to keys by it: never change it."""
    return hashlib.sha256(b"muse-app key fingerprint\0" + secret).hexdigest()


def fingerprint(secret: bytes) -> str:
    """The first 80 bits of the commitment."""
    return in_groups(commitment(secret)[:20])


def in_groups(digits: str) -> str:
    return "-".join(digits[start : start + 4] for start in range(0, len(digits), 4)).upper()
