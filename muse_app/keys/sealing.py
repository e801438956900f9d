"""Bytes encrypted under a passphrase: Argon2id, then AES-256-GCM.

A sealed file is one line of JSON (the header, authenticated), the ciphertext, and the SHA-256 of both. The digest is no
defence against forgery, which is the cipher's job: it tells a damaged file from a wrong passphrase.
"""

import hashlib
import json
import secrets
import unicodedata
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from muse_app.keys.errors import DamagedFile, NewerFormat, WeakPassphrase, WrongPassphrase

MIN_PASSPHRASE_LENGTH = 8
MAX_HEADER_BYTES = 4096
_NONCE_BYTES = 12
_SALT_BYTES = 16
_DIGEST_BYTES = 32


class Cost(NamedTuple):
    memory_kib: int
    iterations: int
    lanes: int


COST = Cost(memory_kib=64 * 1024, iterations=3, lanes=4)  # RFC 9106's choice for machines with little memory.
_HIGHEST_COST = Cost(memory_kib=512 * 1024, iterations=8, lanes=16)  # A file must not be able to hang the app.


def encrypt(key: bytes, plain: bytes, context: bytes) -> bytes:
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, context)


def decrypt(key: bytes, encrypted: bytes, context: bytes) -> bytes | None:
    """None unless the key, the bytes and the context are all as they were."""
    try:
        return AESGCM(key).decrypt(encrypted[:_NONCE_BYTES], encrypted[_NONCE_BYTES:], context)
    except (InvalidTag, ValueError):
        return None


def check_new_passphrase(passphrase: str) -> None:
    if len(unicodedata.normalize("NFC", passphrase).strip()) < MIN_PASSPHRASE_LENGTH:
        raise WeakPassphrase(
            f"The passphrase is too short. Use at least {MIN_PASSPHRASE_LENGTH} characters; "
            "four or five unrelated words work well."
        )


def seal(kind: str, plain: bytes, passphrase: str, label: str = "", version: int = 1) -> bytes:
    """`kind` and `version` name the format, and `label` is a note that anyone can read in the header."""
    check_new_passphrase(passphrase)
    salt = secrets.token_bytes(_SALT_BYTES)
    fields = {"format": kind, "version": version, "label": label, "argon2id": COST._asdict(), "salt": salt.hex()}
    header = json.dumps(fields).encode()
    body = header + b"\n" + encrypt(_derive(passphrase, salt, COST), plain, header)
    return body + hashlib.sha256(body).digest()


def read_header(kind: str, start: bytes) -> dict[str, Any] | None:
    """The header, not yet authenticated, or None if these are not the first bytes of a sealed file of this kind."""
    try:
        header = json.loads(start[:MAX_HEADER_BYTES].partition(b"\n")[0])
    except (ValueError, RecursionError):
        return None
    return header if isinstance(header, dict) and header.get("format") == kind else None


def unseal(kind: str, sealed: bytes, passphrase: str, what: str, newest: int = 1) -> bytes:
    """`what` names the file in messages, and `newest` is the last version that the caller can read."""
    damaged = DamagedFile(f"{what} is damaged or incomplete. Use another copy of it.")
    header = read_header(kind, sealed)
    if header is None or not isinstance(header.get("version"), int):
        raise damaged
    if header["version"] > newest:
        raise NewerFormat(what)
    body = sealed[:-_DIGEST_BYTES]
    if hashlib.sha256(body).digest() != sealed[-_DIGEST_BYTES:]:
        raise damaged
    try:
        key = _derive(passphrase, bytes.fromhex(header["salt"]), Cost(**header["argon2id"]))
    except (KeyError, TypeError, ValueError) as error:
        raise damaged from error
    header_line, _, encrypted = body.partition(b"\n")
    plain = decrypt(key, encrypted, header_line)
    if plain is None:
        raise WrongPassphrase(f"That passphrase does not open {what}. Check the spelling and Caps Lock, and try again.")
    return plain


def _derive(passphrase: str, salt: bytes, cost: Cost) -> bytes:
    if not all(1 <= asked <= highest for asked, highest in zip(cost, _HIGHEST_COST, strict=True)):
        raise ValueError("the cost of the key derivation is out of bounds")
    # Keyboards differ in whether an accent is a character of its own.
    typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogatepass")
    kdf = Argon2id(salt=salt, length=32, iterations=cost.iterations, lanes=cost.lanes, memory_cost=cost.memory_kib)
    return kdf.derive(typed)
