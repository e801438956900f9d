"""Any Python object with `sample(n) -> DataFrame` as a generator."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import pandas as pd

from muse_app.arrays import Arrays
from muse_app.errors import UserError
from muse_app.generators.model import Model
from muse_app.generators.protocol import Generator
from muse_app.generators.sampling.conditions import Conditions
from muse_app.generators.sampling.sampler import ObjectSampler, Outline, Sampler
from muse_app.generators.schema.column_types import ColumnEntry, ColumnType
from muse_app.library.library import Library
from muse_app.progress import Progress
from muse_app.watermark.build.profiling import REFERENCE_ROWS, build_profile
from muse_app.watermark.format.profile import Profile
from muse_app.workflows.checking.screening import refuse_marked
from muse_app.workflows.making.candidates import Candidates

_COMPARED_ROWS = 2_000
_SAME_GENERATOR_DISTANCE = 0.05


def external_model(library: Library, generator: Generator, progress: Progress | None = None) -> Model:
    """The object as a model. Its profile is the library's from an earlier call if the rows still fit that, so that
    profiles, which every check pays for, do not pile up. Its rows are used as they are: no privacy default applies."""
    if not callable(getattr(generator, "sample", None)):
        raise UserError("A generator is a .muse file, or an object whose sample(n) returns a DataFrame.")
    progress, name = progress or Progress(), type(generator).__name__
    queue = Candidates(generator, progress.part(0, 0.7), REFERENCE_ROWS)
    rows = queue.peek(_COMPARED_ROWS).frame()
    refuse_marked(library, [rows], progress.part(0.7, 0.7))
    stored = (Profile.from_bytes(each.data) for each in library.profiles() if each.name == name)
    profile = next((each for each in stored if _fits(each, rows)), None)
    profile = profile or build_profile(queue.peek(REFERENCE_ROWS).frame(), progress.part(0.7, 1))
    types = {"number": ColumnType.DECIMAL, "date": ColumnType.DATE, "text": ColumnType.CATEGORY}
    columns = [ColumnEntry(column.name, types[column.kind]) for column in profile.columns]
    return Model(name, "external", columns, {}, _Source(generator), profile=profile.to_bytes())


def _fits(profile: Profile, rows: pd.DataFrame) -> bool:
    if profile.column_names != [str(name) for name in rows.columns]:
        return False
    # A column with many levels strays further by chance.
    return all(
        cells is not None
        and cells.distance <= _SAME_GENERATOR_DISTANCE + 0.5 * (len(cells.column.shares) / len(rows)) ** 0.5
        for cells in profile.read(rows)
    )


@dataclass(frozen=True)
class _Source:
    generator: Generator

    def sampler(
        self, model: Outline, seed: int | None, device: str, conditions: Conditions, progress: Progress
    ) -> Sampler:
        if conditions:
            raise UserError("Conditions need a trained generator. Filter the rows in your own sample(n) instead.")
        return ObjectSampler(self.generator)

    def to_parts(self) -> NoReturn:
        raise UserError("A Python object cannot be saved as a .muse file. Export its rows and import them as a pool.")

    @classmethod
    def from_parts(cls, data: Mapping[str, Any], arrays: Arrays) -> NoReturn:
        raise UserError("A .muse file cannot hold a Python object.")
