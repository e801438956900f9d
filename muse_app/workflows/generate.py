"""Make a table, marked or not, prove that its file reads back, record the release, and only then let it appear."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from muse_app import atomic
from muse_app.errors import UserError
from muse_app.generators.model import Model
from muse_app.generators.sampling.conditions import Conditions
from muse_app.generators.sampling.sampler import Sampler
from muse_app.library.library import Library
from muse_app.library.records import KeyInfo, Release, now
from muse_app.progress import Progress
from muse_app.tables.read.sheets import ReadOptions, read_sheets
from muse_app.tables.write.saving import check_capacity, output_format, table_writer
from muse_app.watermark.detect.detection import Claimant, Detection, detect
from muse_app.watermark.embed.calibration import (
    DEFAULT_EXCERPT_ROWS,
    FEWEST_CANDIDATES,
    Demand,
    Strength,
    fewest_candidates,
)
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.format.schemes import Scheme
from muse_app.workflows.checking.files import sha256_of
from muse_app.workflows.making.marking import MarkedRows, unmarked_blocks
from muse_app.workflows.outputs import check_output

MOST_ROWS = 20_000_000
MOST_CANDIDATES = 64
READ_BACK_ROWS = 100_000
_USUAL_FOR_RECIPIENT = 16


class WeakMark(UserError):
    """The mark cannot do what was asked. `excerpt_rows` is what it can do, or None if it would not be found at all."""

    def __init__(self, message: str, excerpt_rows: int | None) -> None:
        super().__init__(message)
        self.excerpt_rows = excerpt_rows


@dataclass(frozen=True)
class Request:
    """What to make. With no `key` the table is unmarked.

    `excerpt_rows` is the smallest excerpt that must be recognised, and raises `WeakMark` if none can be. Left at None
    it is 50 where the table allows, and otherwise as small as can be had. `candidates` overrides the app's own choice.
    """

    rows: int
    output: Path
    key: KeyInfo | None
    recipient: str | None = None
    purpose: str | None = None
    excerpt_rows: int | None = None
    scheme: Scheme = field(default_factory=Scheme)
    candidates: int | None = None
    conditions: Conditions | None = None
    seed: int | None = None
    device: str = "auto"
    replace: bool = False  # lets `output` take the place of a file
    inputs: Sequence[Path] = ()  # files that it may never replace, such as the generator
    confirm_recipient: bool = False  # accept another spelling of a known recipient as that recipient


@dataclass(frozen=True)
class Generated:
    """`strength` and `read_back`, the check of the written file, are None for an unmarked table."""

    path: Path
    release: Release
    device: str
    strength: Strength | None
    read_back: Detection | None
    notes: list[str]

    @property
    def sentences(self) -> list[str]:
        """The outcome in plain words."""
        release = self.release
        if self.strength is None or self.read_back is None:
            return [f"Saved {release.rows:,} rows to {self.path.name}, with no mark.", *self.notes]
        found = self.read_back
        what = "the file" if release.rows <= READ_BACK_ROWS else f"its first {READ_BACK_ROWS:,} rows"
        outcome = "found the mark" if found.found else "did not find the mark"
        return [
            f"Saved {release.rows:,} marked rows to {self.path.name}"
            + (f" for {release.recipient}." if release.recipient else "."),
            f"MUSE read {what} back and {outcome} (z-score {found.z or 0:.1f}, threshold {found.threshold:.1f}).",
            _promise(self.strength, release.rows),
            *self.notes,
        ]


def generate(library: Library, model: Model, request: Request, progress: Progress | None = None) -> Generated:
    progress = progress or Progress()
    _validate(request)
    check_output(request.output, request.inputs, library, request.replace)
    mark = _mark(library, model, request)
    progress.update("Loading the generator", 0)
    making = progress.part(0, 0.95)
    sampler = model.sampler(request.seed, request.device, request.conditions, making)
    with atomic.draft(request.output, request.replace) as draft:
        strength, blocks = _blocks(library, sampler, mark, request, making)
        with table_writer(draft, output_format(request.output), model.styles, progress) as write:
            for block in blocks:
                write(sampler.finish(block))
        read_back = _read_back(draft, mark, strength, progress.part(0.95, 1)) if mark and strength else None
        release = Release(
            time=now(),
            key_fingerprint=request.key.fingerprint if request.key else None,
            profile_id=mark.profile.id if mark else None,
            generator=model.name,
            recipient=mark.recipient if mark else None,
            purpose=request.purpose,
            rows=request.rows,
            sha256=sha256_of(draft, progress),
            file_name=request.output.name,
            scheme=request.scheme.variant if mark else None,
        )
        if mark:
            library.add_profile(mark.profile.id, model.name, model.profile)
        library.record_release(release)
    return Generated(request.output, release, sampler.device_name, strength, read_back, sampler.notes)


def generate_copies(
    library: Library, model: Model, request: Request, recipients: Sequence[str], progress: Progress | None = None
) -> Iterator[Generated]:
    """One table for each recipient, beside `request.output` and named after it and them."""
    progress = progress or Progress()
    _validate(replace(request, recipient=recipients[0] if recipients else None))
    if request.key is None or not recipients:
        raise UserError("Copies for recipients need a key and at least one name.")
    names = list(dict.fromkeys(library.add_recipients(request.key, recipients, request.confirm_recipient)))
    paths = [copy_path(request.output, name) for name in names]
    for path in paths:
        check_output(path, request.inputs, library, request.replace)
    if len({path.name.casefold() for path in paths}) < len(paths):
        raise UserError("Two recipients' names begin so alike that their files would share a name. Shorten them.")
    for number, (name, path) in enumerate(zip(names, paths, strict=True)):
        seed = None if request.seed is None else request.seed + number
        step = progress.part(number / len(names), (number + 1) / len(names))
        yield generate(library, model, replace(request, recipient=name, output=path, seed=seed), step)


def pool_yield(model: Model) -> str:
    """How many marked rows a pool can give, in a sentence."""
    rows = model.sampler().capacity or 0
    return (
        f"This pool of {rows:,} rows can give a marked table of up to {rows // FEWEST_CANDIDATES:,} rows, or of about "
        f"{rows // _USUAL_FOR_RECIPIENT:,} for a named recipient."
    )


def copy_path(output: Path, recipient: str) -> Path:
    label = re.sub(r'[\s<>:"/\\|?*.]+', "-", recipient).strip("-")[:48]
    return output.with_name(f"{output.stem}-{label}{output.suffix}")


def _validate(request: Request) -> None:
    if not 1 <= request.rows <= MOST_ROWS:
        raise UserError(f"The number of rows must be between 1 and {MOST_ROWS:,}.")
    if request.candidates is not None and not 2 <= request.candidates <= MOST_CANDIDATES:
        raise UserError(f"The number of candidates must be between 2 and {MOST_CANDIDATES}.")
    if request.excerpt_rows is not None and request.excerpt_rows < 1:
        raise UserError("The smallest excerpt must have at least one row.")
    if request.key is None and request.recipient is not None:
        raise UserError("An unmarked table cannot be traced to a recipient. Choose a key, or leave the recipient out.")
    check_capacity(output_format(request.output), request.rows)


def _mark(library: Library, model: Model, request: Request) -> Mark | None:
    if request.key is None:
        return None
    secret, recipient = library.secret(request.key), request.recipient
    if recipient is not None:
        recipient = library.add_recipient(request.key, recipient, request.confirm_recipient)
    return Mark(Profile.from_bytes(model.profile), secret, request.scheme, recipient)


def _blocks(
    library: Library, sampler: Sampler, mark: Mark | None, request: Request, progress: Progress
) -> tuple[Strength | None, Iterable[pd.DataFrame]]:
    """The rows to write. Every refusal comes here, before the first of them is."""
    if mark is None or request.key is None:
        _refuse_past_capacity(sampler, request.rows, 1)
        return None, unmarked_blocks(sampler, request.rows, progress)
    demand = Demand(
        request.excerpt_rows or DEFAULT_EXCERPT_ROWS,
        pairs=max(Demand.pairs, len(library.keys()) * (len(library.profiles()) + 1)),
        recipients=max(Demand.recipients, len(library.recipients(request.key))),
    )
    _refuse_past_capacity(sampler, request.rows, request.candidates or fewest_candidates(mark, demand))
    most = None if sampler.capacity is None else sampler.capacity // request.rows
    rng = np.random.default_rng(request.seed)
    rows = MarkedRows(sampler, mark, request.rows, demand, rng, progress, request.candidates, most)
    reached, promise = rows.strength.excerpt_rows, _promise(rows.strength, request.rows)
    if reached is None and request.candidates is None:
        raise WeakMark(f"{promise} Make more rows, or use a table with more variety.", None)
    if reached is None or reached > demand.excerpt_rows:
        if request.excerpt_rows is not None:
            raise WeakMark(f"Excerpts of {request.excerpt_rows:,} rows would be missed too often. {promise}", reached)
        progress.update(promise, 0)
    return rows.strength, rows


def _refuse_past_capacity(sampler: Sampler, rows: int, candidates: int) -> None:
    if sampler.capacity is not None and rows * candidates > sampler.capacity:
        raise UserError(
            f"This pool can give at most {sampler.capacity // candidates:,} rows with these settings. "
            f"For {rows:,}, load a file of at least {rows * candidates:,} rows."
        )


def _promise(strength: Strength, rows: int) -> str:
    if strength.excerpt_rows is None:
        return f"The mark in a table of {rows:,} rows like this is too weak to be sure of finding it again."
    if strength.excerpt_rows >= rows:
        return "The whole table is needed to be sure of recognising it."
    return f"An excerpt of {strength.excerpt_rows:,} rows or more will be recognised at least 99 times in 100."


def _read_back(path: Path, mark: Mark, strength: Strength, progress: Progress) -> Detection:
    """Check the file as a stranger's would be checked: from its bytes, with its columns matched afresh."""
    sheets = read_sheets(path, ReadOptions(), progress.part(0, 0.5), max_rows=READ_BACK_ROWS)
    claimant = Claimant(mark.key, [mark.recipient] if mark.recipient else [])
    found = detect(
        [sheet.frame for sheet in sheets], [mark.profile], [claimant], progress=progress.part(0.5, 1), pictures=False
    )
    if strength.excerpt_rows is not None and not (found.found and len(found.recipients) == len(claimant.recipients)):
        raise UserError("The mark could not be found in the written file, so nothing was saved. Try another format.")
    return found
