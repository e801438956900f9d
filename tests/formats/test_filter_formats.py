"""A model file's filter keeps real rows out of its output only while rows digest as they did."""

import numpy as np

from muse_app.generators.encoding.codecs import NumberCodec
from muse_app.generators.preparing.table_codec import TableCodec
from muse_app.generators.protection.copies import CopyFilter


def test_a_stored_copy_filter_matches_the_same_rows():
    codec = TableCodec({"a": NumberCodec([], True, 2), "b": NumberCodec([], True)})
    digests = codec.digests({"a": np.array([1.25, np.nan, -3.5, 0]), "b": np.array([7, 0, np.nan, 1e9])})
    stored = {"sieve": {"size": 56, "bits": "AAggAgAQAA=="}, "spared": [17448861584518645860]}
    copies = CopyFilter.from_json(stored)
    assert copies.matches(digests).tolist() == [True, False, True, True]
    assert copies.to_json() == stored
