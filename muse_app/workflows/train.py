"""Train a generator from a file: first a plan for the user to correct, then the training itself."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from muse_app.atomic import WriteError
from muse_app.errors import UserError
from muse_app.generators.fitting import fit_model
from muse_app.generators.model import Model
from muse_app.generators.model_file import refuse_pickle, save_model
from muse_app.generators.preparing.plan import TablePlan
from muse_app.library.library import Library
from muse_app.progress import Progress
from muse_app.tables.read.sheets import ReadOptions, Sheet, read_sheets
from muse_app.watermark.build import profiling
from muse_app.workflows.checking.screening import refuse_marked


class TrainingPlan(TablePlan):
    """The plan for one sheet of a file. `sheet_names` lists the sheets that were read."""

    def __init__(self, path: Path, sheet: Sheet, sheet_names: list[str], progress: Progress) -> None:
        super().__init__(sheet.frame, progress)
        self.path, self.sheet, self.sheet_names = path, sheet, sheet_names

    @property
    def notes(self) -> list[str]:
        return [*sheet_choice(self.sheet, self.sheet_names), *super().notes]

    def correct(self, types: Mapping[str, str], read_as: Mapping[str, str]) -> None:
        """Apply a script's corrections, by column. One that reads in two ways, such as 01/02/2024, must be settled."""
        for name, column_type in types.items():
            self.set_type(name, column_type.lower())
        for name in [*read_as, *(name for name in self.questions if name not in read_as)]:
            ways = self.column(name).choices
            if read_as.get(name) not in ways:
                listed = " or ".join(f"“{way}”" for way in ways) or "plain text"
                raise UserError(f"“{name}” can be read as {listed}. Say which (--read-as COLUMN=WAY).")
            self.set_reading(name, ways.index(read_as[name]))


def plan_training(path: Path, options: ReadOptions | None = None, progress: Progress | None = None) -> TrainingPlan:
    """Read the table and propose types and rules. Loads no torch."""
    progress = progress or Progress()
    sheet, names = read_largest_sheet(Path(path), options, progress.part(0, 0.5))
    return TrainingPlan(Path(path), sheet, names, progress.part(0.5, 1))


def train(
    plan: TrainingPlan,
    output: Path,
    *,
    kind: str = "fast",
    seed: int | None = None,
    device: str = "auto",
    progress: Progress | None = None,
    library: Library | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Model:
    """Train, build the profile and save. `output` changes only if all of that succeeds."""
    progress = progress or Progress()
    plan.check()
    check_output(Path(output), plan.path)
    refuse_marked(library, [plan.sheet.frame], progress.part(0, 0))
    model = fit_model(
        plan,
        name=plan.path.stem,
        kind=kind,
        seed=seed,
        device=device,
        settings=settings,
        progress=progress.part(0, 0.8),
    )
    return profile_and_save(model, Path(output), seed, device, progress.part(0.8, 1))


def read_largest_sheet(path: Path, options: ReadOptions | None, progress: Progress) -> tuple[Sheet, list[str]]:
    refuse_pickle(path)
    sheets = read_sheets(path, options, progress)
    return max(sheets, key=lambda sheet: sheet.frame.size), [sheet.name for sheet in sheets]


def sheet_choice(sheet: Sheet, names: list[str]) -> list[str]:
    return [f"The file has {len(names)} sheets. The largest, “{sheet.name}”, is used."] if len(names) > 1 else []


def check_output(output: Path, table: Path) -> None:
    """Find out before the long work, not after it, that the result cannot be saved."""
    if output.exists() and table.exists() and output.samefile(table):
        raise WriteError(f"Saving the generator as {output.name} would replace the table. Choose another name.")
    if output.is_dir():
        raise WriteError(f"Could not save {output.name}: that is a folder. Give the name of a file.")
    try:
        tempfile.TemporaryFile(dir=output.parent).close()
    except OSError as error:
        raise WriteError(
            f"Could not save {output.name}: the folder {output.parent} is missing or read-only."
        ) from error


def profile_and_save(model: Model, output: Path, seed: int | None, device: str, progress: Progress) -> Model:
    """Give a new model its profile, and save it. Raises `TooLittleVariety` if its rows cannot carry a mark."""
    sampler = model.sampler(seed, device, progress=progress)
    reference = sampler.trial_rows(profiling.REFERENCE_ROWS, progress.part(0, 0.3))
    model.profile = profiling.build_profile(reference, progress.part(0.3, 0.98)).to_bytes()
    progress.update("Saving the generator", 0.98)
    save_model(model, output)
    return model
