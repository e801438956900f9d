"""A model file's filters keep real values out of its output only while rows and texts digest as they did."""

import numpy as np
import pandas as pd

from muse_app.generators.encoding.codecs import NumberCodec
from muse_app.generators.preparing.table_codec import TableCodec
from muse_app.generators.protection.copies import CopyFilter
from muse_app.generators.protection.sieve import Sieve, text_digests


def test_a_stored_copy_filter_matches_the_same_rows():
    codec = TableCodec({"a": NumberCodec([], True, 2), "b": NumberCodec([], True)})
    digests = codec.digests({"a": np.array([1.25, np.nan, -3.5, 0]), "b": np.array([7, 0, np.nan, 1e9])})
    stored = {"sieve": {"size": 56, "bits": "AAggAgAQAA=="}, "spared": [17448861584518645860]}
    copies = CopyFilter.from_json(stored)
    assert copies.matches(digests).tolist() == [True, False, True, True]
    assert copies.to_json() == stored


def test_a_stored_sieve_matches_the_same_texts():
    sieve = Sieve.from_json({"size": 56, "bits": "AAAgACAiAA=="})
    assert sieve.matches(text_digests(pd.Series(["Ann", "Bo", "Cy", "Di"]))).all()
