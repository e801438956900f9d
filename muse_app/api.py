"""The app's verbs for programmers. They share the app's folder, keys and history with the window."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from muse_app.library.library import Library
from muse_app.library.records import KeyInfo
from muse_app.progress import Progress
from muse_app.watermark.format.schemes import Scheme
from muse_app.watermark.statistics import DEFAULT_FALSE_ALARM
from muse_app.workflows.checking.checker import Checker, CheckSettings
from muse_app.workflows.checking.result import CheckResult

if TYPE_CHECKING:
    from muse_app.generators.model import Model
    from muse_app.generators.protocol import Generator
    from muse_app.workflows.generate import Generated

FilePath = str | PathLike[str]


def create_key(name: str) -> KeyInfo:
    return Library().create_key(name)


def train(
    table: FilePath,
    output: FilePath,
    *,
    kind: str = "fast",
    types: Mapping[str, str] | None = None,
    read_as: Mapping[str, str] | None = None,
    seed: int | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> Model:
    """Train a generator on a table and save it as a .muse file.

    `types` corrects columns' detected types, and `read_as` settles those that read in two ways.
    """
    from muse_app.workflows import train as training

    plan = training.plan_training(Path(table))
    plan.correct(types or {}, read_as or {})
    return training.train(plan, Path(output), kind=kind, seed=seed, device=device, progress=progress)


def generate(
    generator: FilePath | Model | Generator,
    rows: int,
    output: FilePath,
    *,
    key: str | None,
    scheme: str | Scheme = "rare",
    progress: Progress | None = None,
    **options: Any,
) -> Generated:
    """Write a table marked with the named key, or unmarked with `key=None`.

    `generator` is a .muse file, a trained model, or any object with `sample(n) -> DataFrame`. `options` are the other
    fields of `workflows.generate.Request`, such as `recipient`, `excerpt_rows`, `conditions` and `seed`.
    """
    from muse_app.generators.model import Model
    from muse_app.generators.model_file import load_model
    from muse_app.workflows import generate as generating
    from muse_app.workflows.making.external import external_model

    library = Library()
    key_info = None if key is None else library.find_key(key)
    chosen = Scheme(scheme) if isinstance(scheme, str) else scheme
    inputs = [Path(generator)] if isinstance(generator, str | PathLike) else []
    if options.get("receipt"):
        options["receipt"] = Path(options["receipt"])
    request = generating.Request(rows, Path(output), key_info, scheme=chosen, inputs=inputs, **options)
    if isinstance(generator, str | PathLike):
        generator = load_model(Path(generator))
    model = generator if isinstance(generator, Model) else external_model(library, generator)
    return generating.generate(library, model, request, progress)


def check(
    file: FilePath,
    *,
    key: str | None = None,
    false_alarm: float = DEFAULT_FALSE_ALARM,
    recipients: Sequence[str] = (),
    progress: Progress | None = None,
) -> CheckResult:
    """Try a file against every key, or the named one. `recipients` are names to try besides the recorded ones."""
    return Checker(Library(), CheckSettings(key, false_alarm, recipients)).check(Path(file), progress)
