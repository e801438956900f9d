import hashlib
import json

import pytest

from muse_app.keys.errors import DamagedFile, NewerFormat, WrongPassphrase
from muse_app.keys.sealing import seal, unseal

PASSPHRASE = "four plain words here"


def with_header(**changes):
    """A sealed file with other header fields and a digest to match."""
    header, _, rest = seal("test", b"contents", PASSPHRASE)[:-32].partition(b"\n")
    body = json.dumps(json.loads(header) | changes).encode() + b"\n" + rest
    return body + hashlib.sha256(body).digest()


def test_round_trip_with_a_fresh_salt_each_time():
    first, second = (seal("test", b"contents", PASSPHRASE) for _ in range(2))
    assert first.partition(b"\n")[0] != second.partition(b"\n")[0]
    assert unseal("test", first, PASSPHRASE, "it") == b"contents"


def test_damage_is_never_blamed_on_the_passphrase():
    sealed = seal("test", b"contents", PASSPHRASE)
    for position in range(len(sealed)):
        flipped = sealed[:position] + bytes([sealed[position] ^ 1]) + sealed[position + 1 :]
        for damaged in (flipped, sealed[:position]):
            with pytest.raises(DamagedFile):
                unseal("test", damaged, PASSPHRASE, "it")


def test_the_header_is_authenticated():
    with pytest.raises(WrongPassphrase):
        unseal("test", with_header(label="another"), PASSPHRASE, "it")


@pytest.mark.parametrize(
    "change", [{"memory_kib": 2**31}, {"iterations": 10**9}, {"lanes": 0}, {"lanes": "4"}, {"iterations": 1.5}]
)
def test_the_cost_is_bounded(change):
    cost = {"memory_kib": 8, "iterations": 1, "lanes": 1} | change
    with pytest.raises(DamagedFile):
        unseal("test", with_header(argon2id=cost), PASSPHRASE, "it")


def test_a_newer_version_is_refused():
    with pytest.raises(NewerFormat, match="Update MUSE"):
        unseal("test", with_header(version=2), PASSPHRASE, "it")
