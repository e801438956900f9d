"""Trial runs that show what a generator gives. They use no real key, and leave nothing in the library."""

from __future__ import annotations

import time

import pandas as pd

from muse_app.generators.encoding.codecs import CategoryCodec
from muse_app.generators.linked.source import LinkedSampler, LinkedSource
from muse_app.generators.model import Model
from muse_app.generators.sampling.pool import Pool
from muse_app.generators.sampling.trained import TrainedSource
from muse_app.generators.schema.column_types import MODELLED, ColumnType
from muse_app.progress import Progress
from muse_app.tables.values.style import Style
from muse_app.watermark.embed.calibration import FEWEST_CANDIDATES

SAMPLE_ROWS = 100
FEWEST_PEOPLE = 300
# A slow generator is judged by the rows that it draws in this time.
DRAWING_SECONDS = 5.0
# A slow generator marks only as many trial rows as it can draw in this time.
MARKING_SECONDS = 5.0
FEWEST_MARKED_ROWS, MOST_MARKED_ROWS = 200, 5_000


def trial_tables(model: Model, rows: int, seed: int, device: str, progress: Progress) -> dict[str, pd.DataFrame]:
    """Unmarked rows, spelled as an output file would spell them. Of linked tables, about `rows` of the largest."""
    sampler = model.sampler(seed, device, progress=progress)
    if isinstance(sampler, LinkedSampler):
        frames = sampler.tables(_people_for(model, rows))
    else:
        frames = {model.name: sampler.finish(sampler.trial_rows(rows, progress, DRAWING_SECONDS))}
    return {
        table: pd.DataFrame(
            {name: styles.get(str(name), Style()).render(cells) for name, cells in frames[table].items()}
        )
        for table, styles in model.outputs.items()
    }


def sample_rows(model: Model, progress: Progress) -> dict[str, pd.DataFrame]:
    return trial_tables(model, SAMPLE_ROWS, 0, "cpu", progress)


def _people_for(model: Model, rows: int) -> int:
    """No more than the real table has where they are a list's entries, as further ones would get new names."""
    assert isinstance(model.source, LinkedSource)
    sizes, root = model.source.rows, model.source.layout.root
    if root in model.source.lists:
        rows = min(rows, max(sizes.values()))
    if not model.tables:
        return rows
    people = max(rows * sizes[root] // max(sizes.values()), min(rows // 5, FEWEST_PEOPLE))
    return min(people, sizes[root]) if root in model.source.lists else people


def fixable_columns(model: Model) -> list[str]:
    """Those that a condition can be set on, named as in `model.columns`."""
    names = [name for name, kind in model.columns if kind in MODELLED]
    if not isinstance(model.source, LinkedSource):
        return names
    fixable = {f"{table}." * bool(model.tables) + own for table, each in model.source.fixable().items() for own in each}
    return [name for name in names if name in fixable]


def known_values(model: Model, name: str) -> list[str]:
    """The values that a category or yes/no column can be fixed to. Empty for any other column."""
    source, column_type = model.source, dict(model.columns)[name]
    for table, part in model.parts.items():
        if (own := name.removeprefix(f"{table}.") if model.tables else name) in part.styles:
            return known_values(part, own)
    if model.parts:
        return []
    if column_type is ColumnType.YES_NO:
        return list(model.styles[name].words)
    if isinstance(source, TrainedSource) and isinstance(codec := source.codec.codecs[name], CategoryCodec):
        return list(codec.labels)
    if isinstance(source, Pool) and column_type is ColumnType.CATEGORY:
        return [str(value) for value in source.rows[name].dropna().unique()]
    return []


def affordable_rows(model: Model, device: str, progress: Progress) -> int:
    if model.parts:
        return _people_for(model, MOST_MARKED_ROWS)
    sampler = model.sampler(device=device, progress=progress)
    if sampler.capacity is not None:
        return min(sampler.capacity // FEWEST_CANDIDATES, MOST_MARKED_ROWS)
    started = time.perf_counter()
    sampler.sample(FEWEST_MARKED_ROWS)
    rows_a_second = FEWEST_MARKED_ROWS / (time.perf_counter() - started) / FEWEST_CANDIDATES
    return min(max(int(round(rows_a_second * MARKING_SECONDS, -2)), FEWEST_MARKED_ROWS), MOST_MARKED_ROWS)
