"""From a secret key to the pseudorandom value of each token. Part of the mark's format: no bit may change."""

from __future__ import annotations

import hashlib
import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from muse_app.arrays import Array, cast, filled, namespace, on_host, spans
from muse_app.watermark.format import tensor_aes

_CHUNK = 32_768  # tokens per AES call: the buffers stay in the processor's cache


def normalise_recipient(name: str) -> str:
    """The spelling that keys a recipient's layer: case, accents, spaces and punctuation do not count."""
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).casefold())
    kept = (c for c in letters if unicodedata.category(c)[0] in "LNM" and not "\u0300" <= c <= "\u036f")
    return "".join(kept)


def decoy_key(number: int) -> bytes:
    """A public key that marks nothing, to show what chance alone gives."""
    return hashlib.sha256(f"muse decoy {number}".encode()).digest()


class Layer:
    """A keyed function from (token, lane) to a random value: AES-256 under a subkey of its own.

    The lane is the other half of the AES block, so equal tokens in different lanes get independent values.
    """

    def __init__(self, key: bytes, profile_id: str, purpose: str, recipient: str | None = None) -> None:
        who = ["owner"] if recipient is None else ["recipient", normalise_recipient(recipient)]
        label = json.dumps(["muse mark 1", profile_id, purpose, *who]).encode()
        self._subkey = HKDF(SHA256(), 32, None, label).derive(key)
        self._cipher = Cipher(algorithms.AES(self._subkey), modes.ECB())

    def words(self, tokens: Array, lane: int | np.ndarray) -> Array:
        """Four random, unsigned 32-bit words for each token."""
        xp = namespace(tokens)
        blocks = xp.empty((len(tokens), 2), dtype=xp.int64, device=tokens.device)
        blocks[:, 0] = tokens
        blocks[:, 1] = lane
        if not on_host(tokens):
            return cast(tensor_aes.encrypt(self._subkey, blocks), "int64") & 0xFFFFFFFF
        output = np.empty((len(tokens) + 1, 4), "<u4")
        if len(tokens):
            self._cipher.encryptor().update_into(blocks.data.cast("B"), output.data.cast("B"))
        return output[:-1]

    def signs(self, tokens: np.ndarray, lane: int | np.ndarray) -> np.ndarray:
        """A fair +1 or -1 for each token."""
        return (self.words(tokens, lane)[:, 0] & 1).astype(np.float32) * 2 - 1

    def normals(self, tokens: Array, lane: int | np.ndarray) -> Array:
        """A standard normal value for each token."""
        values = filled(0, "float32", tokens)
        for span in spans(tokens, _CHUNK):
            values[span] = _box_muller(self.words(tokens[span], lane[span] if isinstance(lane, np.ndarray) else lane))
        return values

    @staticmethod
    def normals_of_each(layers: Sequence[Layer], tokens: np.ndarray, lanes: np.ndarray) -> np.ndarray:
        """A row of `normals` for each of many layers, with the work that they share done once."""
        blocks, output = np.column_stack([tokens, lanes]).tobytes(), np.empty((len(layers), len(tokens) + 1, 4), "<u4")
        for layer, words in zip(layers, output, strict=True):
            layer._cipher.encryptor().update_into(blocks, words.data.cast("B"))
        return _box_muller(output[:, :-1])


@dataclass(frozen=True)
class Blend:
    """The values that a recipient's copy is chosen by: standard normal, of which `owner_share` is the owner's."""

    owner: Layer
    recipient: Layer
    owner_share: float

    def normals(self, tokens: Array, lane: int | np.ndarray) -> Array:
        owners, recipients = self.owner.normals(tokens, lane), self.recipient.normals(tokens, lane)
        return self.owner_share**0.5 * owners + (1 - self.owner_share) ** 0.5 * recipients


Keyed = Layer | Blend


def _box_muller(words: Array) -> Array:
    xp = namespace(words)
    uniform = (cast(words[..., 0], "float32") + 0.5) * 2.0**-32
    angle = cast(cast(words[..., 1], "int32"), "float32") * (np.pi * 2.0**-31)
    return xp.sqrt(-2 * xp.log(uniform)) * xp.cos(angle)
