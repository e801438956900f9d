"""Trial runs that show what a generator gives. They use no real key, and leave nothing in the library."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

import pandas as pd

from muse_app.errors import UserError
from muse_app.evaluation.report import QualityReport
from muse_app.generators.encoding.codecs import CategoryCodec
from muse_app.generators.model import Model
from muse_app.generators.sampling.pool import Pool
from muse_app.generators.sampling.trained import TrainedSource
from muse_app.generators.schema.column_types import ColumnType
from muse_app.library.library import Library
from muse_app.progress import Progress
from muse_app.tables.read.sheets import ReadOptions
from muse_app.watermark.embed.calibration import FEWEST_CANDIDATES
from muse_app.workflows.generate import Request, generate
from muse_app.workflows.quality import assess

SAMPLE_ROWS = 100
# A slow generator marks only as many trial rows as it can draw in this time.
MARKING_SECONDS = 5.0
FEWEST_MARKED_ROWS, MOST_MARKED_ROWS = 200, 5_000


def sample_rows(model: Model, progress: Progress) -> pd.DataFrame:
    """A few unmarked rows, spelled as an output file would spell them."""
    sampler = model.sampler(0, "cpu", progress=progress)
    rows = sampler.finish(sampler.sample(min(SAMPLE_ROWS, sampler.capacity or SAMPLE_ROWS)))
    return pd.DataFrame(
        {name: model.styles[name].render(cells) if name in model.styles else cells for name, cells in rows.items()}
    )


def known_values(model: Model, name: str) -> list[str]:
    """The values that a category or yes/no column can be fixed to. Empty for any other column."""
    source, column_type = model.source, dict(model.columns)[name]
    if column_type is ColumnType.YES_NO:
        return list(model.styles[name].words)
    if isinstance(source, TrainedSource) and isinstance(codec := source.codec.codecs[name], CategoryCodec):
        return list(codec.labels)
    if isinstance(source, Pool) and column_type is ColumnType.CATEGORY:
        return [str(value) for value in source.rows[name].dropna().unique()]
    return []


def assess_with_mark(
    model: Model,
    real: Path,
    *,
    held_out: Path | None,
    target: str | None,
    options: ReadOptions | None,
    device: str = "auto",
    progress: Progress,
) -> QualityReport:
    """The quality report, with what the default mark costs under a throwaway key."""
    with tempfile.TemporaryDirectory(prefix="muse-trial-") as scratch:
        library, notes = Library(Path(scratch), throwaway=True), []
        progress.update("Drawing trial rows", 0)
        request = Request(
            _affordable_rows(model, device, progress),
            library.home / "trial.parquet",
            library.create_key("Trial"),
            device=device,
        )
        marked: Path | None = None
        try:
            marked = generate(library, model, request, progress.part(0, 0.25)).path
        except UserError as error:
            notes.append(f"What the mark costs could not be measured. {error}")
        report = assess(
            model,
            real,
            marked=marked,
            held_out=held_out,
            target=target,
            options=options,
            device=device,
            progress=progress.part(0.25, 1),
        )
    report.notes.extend(notes)
    return report


def _affordable_rows(model: Model, device: str, progress: Progress) -> int:
    sampler = model.sampler(device=device, progress=progress)
    if sampler.capacity is not None:
        return min(sampler.capacity // FEWEST_CANDIDATES, MOST_MARKED_ROWS)
    started = time.perf_counter()
    sampler.sample(FEWEST_MARKED_ROWS)
    rows_a_second = FEWEST_MARKED_ROWS / (time.perf_counter() - started) / FEWEST_CANDIDATES
    return min(max(int(round(rows_a_second * MARKING_SECONDS, -2)), FEWEST_MARKED_ROWS), MOST_MARKED_ROWS)
