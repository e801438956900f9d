"""The .muse file: one safetensors file, whose metadata describes the model in JSON. Nothing in it is ever run."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from muse_app.arrays import Arrays
from muse_app.atomic import draft
from muse_app.errors import UserError
from muse_app.generators.invented.inventor import Recipe
from muse_app.generators.model import Model, Source
from muse_app.generators.network import LossCurve
from muse_app.generators.rules.keeping import Rule
from muse_app.generators.sampling.pool import Pool
from muse_app.generators.sampling.trained import TrainedSource
from muse_app.generators.schema.column_types import ColumnEntry, ColumnType
from muse_app.tables.values.style import Style

FORMAT = "muse-model"
VERSION = 1
#: The only classes that a file can name. Files store these names, so they outlast any renaming of the classes.
SOURCES: dict[str, type[Source]] = {"TrainedSource": TrainedSource, "Pool": Pool}
# safetensors refuses a header of 100 MB, and quoting can double the description's length.
LONGEST_DESCRIPTION = 45_000_000
PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".ckpt", ".dill")
# A pickle's protocol and first opcode, or the folder in which torch.save zips one.
_PICKLE_START = re.compile(
    rb"\x80[\x02\x03][c(\]})\x8a]|\x80[\x04\x05]\x95|PK\x03\x04.{26}[^\0]{0,200}data\.pkl", re.DOTALL
)


class BadModelFile(UserError):
    """A file that cannot be used as a generator."""


def save_model(model: Model, path: Path) -> None:
    source, parts = model.source.to_parts()
    source_class = next(name for name, each in SOURCES.items() if isinstance(model.source, each))
    description = json.dumps(_describe(model) | {"source_class": source_class, "source": source})
    if len(description) > LONGEST_DESCRIPTION:
        raise BadModelFile("The generator has too many categories to be saved. Leave out the columns with the most.")
    arrays = {name: np.asarray(part, order="C") for name, part in parts.items()}
    arrays["profile"] = np.frombuffer(model.profile, dtype=np.uint8)
    metadata = {"format": FORMAT, "version": str(VERSION), "model": description}
    with draft(Path(path)) as file:
        file.write_bytes(safetensors.numpy.save(arrays, metadata | {"sha256": _checksum(description, arrays)}))


def load_model(path: Path) -> Model:
    """Needs no torch: the weights move to a device when a sampler is made."""
    path = Path(path)
    refuse_pickle(path)
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            _check_format(path, metadata)
            arrays = {name: file.get_tensor(name) for name in file.keys()}
        if metadata["sha256"] != _checksum(metadata["model"], arrays):
            raise ValueError("checksum")
        return _rebuild(json.loads(metadata["model"]), arrays)
    except (safetensors.SafetensorError, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise BadModelFile(
            f"{path.name} is damaged, or is not a MUSE generator. Copy the .muse file again, or train a new one."
        ) from error


def refuse_pickle(path: Path) -> None:
    """Judge by the name and the first bytes alone. Also refuses a file that cannot be opened."""
    try:
        with path.open("rb") as file:
            start = file.read(256)
    except OSError as error:
        cause = "it is a folder" if path.is_dir() else (error.strerror or "it cannot be read").lower()
        raise BadModelFile(f"Could not open {path.name}: {cause}.") from error
    is_safetensors = start[4:9] == b"\0\0\0\0{"
    if not is_safetensors and (path.suffix.lower() in PICKLE_SUFFIXES or _PICKLE_START.match(start)):
        raise BadModelFile(
            f"{path.name} is a Python pickle. Opening one can run any program hidden in it, so MUSE never does. "
            "Export rows from the tool that made it (in SDV: synthesizer.sample(500_000).to_csv('rows.csv', "
            "index=False)) and load that file instead."
        )


def _check_format(path: Path, metadata: dict[str, str]) -> None:
    if metadata.get("format") != FORMAT:
        raise ValueError("format")
    if int(metadata["version"]) > VERSION:
        raise BadModelFile(f"{path.name} was made by a newer version of MUSE. Update MUSE to open it.")


def _checksum(description: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(description.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _describe(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "kind": model.kind,
        "columns": model.columns,
        "styles": {name: style.to_json() for name, style in model.styles.items()},
        "recipes": {name: recipe.to_json() for name, recipe in model.recipes.items()},
        "rules": [asdict(rule) for rule in model.rules],
        "losses": asdict(model.losses),
        "notes": model.notes,
    }


def _rebuild(data: dict[str, Any], arrays: dict[str, np.ndarray]) -> Model:
    profile = arrays.pop("profile").tobytes()
    source_class = SOURCES[data["source_class"]]
    return Model(
        data["name"],
        data["kind"],
        [ColumnEntry(name, ColumnType(column_type)) for name, column_type in data["columns"]],
        {name: Style.from_json(style) for name, style in data["styles"].items()},
        source_class.from_parts(data["source"], arrays),
        {name: Recipe.from_json(recipe) for name, recipe in data["recipes"].items()},
        [Rule(**rule) for rule in data["rules"]],
        LossCurve(**data["losses"]),
        data["notes"],
        profile,
    )
