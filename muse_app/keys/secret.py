"""A key's secret, and the fingerprint by which people tell keys apart."""

import hashlib
import secrets

SECRET_BYTES = 32


def new_secret() -> bytes:
    return secrets.token_bytes(SECRET_BYTES)


def fingerprint(secret: bytes) -> str:
    """80 bits of a one-way digest in five groups, safe to print. Records refer to keys by it: never change it."""
    digits = hashlib.sha256(b"muse-app key fingerprint\0" + secret).hexdigest().upper()
    return "-".join(digits[start : start + 4] for start in range(0, 20, 4))
