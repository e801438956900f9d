import hashlib
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

from muse_app.progress import Progress
from muse_app.watermark.detect.detection import Claimant, detect
from muse_app.watermark.embed.calibration import Demand
from muse_app.watermark.embed.selection import Mark
from muse_app.workflows.making import marking

Made = namedtuple("Made", "table strength")


class Marker:
    """Marks and checks frames under numbered keys, with no files."""

    def __init__(self, generator, profile):
        self.generator, self.profile = generator, profile

    @staticmethod
    def key(number=0):
        return hashlib.sha256(b"test key %d" % number).digest()

    def rows(self, count, key=0, candidates=None, demand=None, **mark):
        mark = Mark(self.profile, self.key(key), **mark)
        rng = np.random.default_rng(key)
        marker = marking.Marker(self.generator, mark, demand or Demand(), rng, Progress(), candidates)
        return Made(marker.rows(count), marker.strength)

    def table(self, count, **options):
        return self.rows(count, **options).table

    def check(self, frame, key=0, names=(), **options):
        return detect([frame], [self.profile], [Claimant(self.key(key), names)], **options)


@pytest.fixture
def marker(toy, toy_profile):
    return Marker(toy, toy_profile)


@pytest.fixture
def marker_for():
    """A `Marker` for a function from (rng, n) to columns, with a profile of its own."""
    from muse_app.watermark.build.profiling import build_profile

    def make(columns, reference_rows=20_000):
        class Generator:
            rng = np.random.default_rng(0)

            def sample(self, n):
                return pd.DataFrame(columns(self.rng, n))

        return Marker(Generator(), build_profile(Generator().sample(reference_rows)))

    return make
