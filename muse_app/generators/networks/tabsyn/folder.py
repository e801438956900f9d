"""The files that the official TabSyn code leaves behind. None of them is ever run or unpickled."""

from __future__ import annotations

import json
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from muse_app.errors import UserError

if TYPE_CHECKING:
    import torch

#: Where each file lies in TabSyn's own folder.
PLACES = {
    "model.pt": "tabsyn/ckpt/{}",
    "decoder.pt": "tabsyn/vae/ckpt/{}",
    "train_z.npy": "tabsyn/vae/ckpt/{}",
    "info.json": "data/{}",
    "train.csv": "data/{}",
}


class BadTabSynFolder(UserError):
    """A folder that does not hold one whole, sound TabSyn model."""


@dataclass(frozen=True)
class Folder:
    """The five files of one model, by their names in `PLACES`."""

    name: str
    files: dict[str, Path]

    def table(self) -> pd.DataFrame:
        """The training rows as text, exactly as written: the order of the categories rests on it."""
        try:
            return pd.read_csv(self.files["train.csv"], dtype="str", keep_default_na=False).fillna("")
        except (OSError, ValueError) as error:
            raise self._damaged("train.csv") from error

    def token_columns(self, names: list[str]) -> tuple[list[str], list[str]]:
        """The number columns and the category columns, in the order of their tokens. The target leads its block."""
        try:
            info = json.loads(self.files["info.json"].read_bytes())
            numbers, categories, target = (list(info[f"{part}_col_idx"]) for part in ("num", "cat", "target"))
            (numbers if info["task_type"] == "regression" else categories)[:0] = target
            if sorted(numbers + categories) != list(range(len(names))):
                raise self.mismatch("info.json", "train.csv")
            return [names[at] for at in numbers], [names[at] for at in categories]
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise self._damaged("info.json") from error

    def latent_mean(self, shape: tuple[int, int, int]) -> np.ndarray:
        """The mean of the training rows' latents, which should have `shape` once their summary token is dropped."""
        try:
            latents = np.lib.format.open_memmap(self.files["train_z.npy"], mode="r")
            if latents.ndim != 3 or latents[:, 1:].shape != shape:
                raise self.mismatch("train_z.npy", "train.csv")
            mean = latents[:, 1:].mean(axis=0, dtype=np.float64).astype(np.float32)
        except (OSError, ValueError, TypeError, EOFError) as error:
            raise self._damaged("train_z.npy") from error
        if not np.isfinite(mean).all():
            raise self._damaged("train_z.npy")
        return mean

    def weights(self, file: str) -> dict[str, torch.Tensor]:
        import torch

        try:
            weights = torch.load(self.files[file], map_location="cpu", weights_only=True)
            if not all(isinstance(name, str) and weight.isfinite().all() for name, weight in weights.items()):
                raise ValueError("not numbers")
        except pickle.UnpicklingError as error:
            raise BadTabSynFolder(
                f"{file} is damaged, or holds more than weights and so could run a program if it were opened. "
                "Use the file as TabSyn saved it."
            ) from error
        except Exception as error:  # torch's reader raises nearly anything on a damaged file.
            raise self._damaged(file) from error
        return weights

    def mismatch(self, first: str, second: str) -> BadTabSynFolder:
        return BadTabSynFolder(
            f"{first} does not fit {second}. Use the files of one training run of the unchanged TabSyn code."
        )

    def _damaged(self, file: str) -> BadTabSynFolder:
        return BadTabSynFolder(f"{file} of the TabSyn model “{self.name}” is damaged. Copy it again.")


def find_model(path: Path) -> Folder:
    """`path` is TabSyn's own folder, one model's folder inside it, or a folder that holds the five files."""
    path = path.resolve()
    if not path.is_dir():
        raise BadTabSynFolder(f"{path.name} is not a folder. Choose the folder in which TabSyn was trained.")
    found = _places_above(path) or _places_below(path)
    name, root = found or (path.name, path)
    files = {file: root / (place.format(name) if found else "") / file for file, place in PLACES.items()}
    if missing := [file.relative_to(root).as_posix() for file in files.values() if not file.is_file()]:
        if len(missing) == len(files):
            raise BadTabSynFolder(
                f"{path.name} holds no trained TabSyn model. Choose the folder that has TabSyn's “tabsyn” and “data” "
                f"folders, or one that holds {', '.join(PLACES)}."
            )
        why = (
            " TabSyn keeps its categories and quantiles only in train.csv." if not files["train.csv"].is_file() else ""
        )
        raise BadTabSynFolder(
            f"The TabSyn model “{name}” lacks {', '.join(missing)}.{why} Finish its training, or copy what is "
            f"missing into {root.name}."
        )
    return Folder(name, files)


def _places_above(path: Path) -> tuple[str, Path] | None:
    """The model's name and TabSyn's folder, if `path` is one of a model's three folders."""
    for root in path.parents[:4]:
        if (root / "tabsyn").is_dir() and any(root / place.format(path.name) == path for place in PLACES.values()):
            return path.name, root
    return None


def _places_below(root: Path) -> tuple[str, Path] | None:
    """The name of the one model in TabSyn's folder, and that folder. A finished model comes before unfinished ones."""
    for file, place in PLACES.items():
        names = sorted(found.parent.name for found in root.glob(f"{place.format('*')}/{file}"))
        if len(names) > 1:
            raise BadTabSynFolder(
                f"{root.name} holds several TabSyn models: {', '.join(names)}. Choose one model's own folder, "
                f"such as {place.format(names[0])}."
            )
        if names:
            return names[0], root
    return None
