"""Check suspect files against the library's keys and generators."""

from __future__ import annotations

import hashlib
import logging
import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from muse_app.errors import Cancelled, UserError
from muse_app.library.library import Library
from muse_app.library.records import KeyInfo, now
from muse_app.progress import Progress
from muse_app.tables.read.addresses import buried_addresses
from muse_app.tables.read.sheets import UnreadableFile, read_contents
from muse_app.tables.sheet import HARMLESS
from muse_app.watermark.detect.detection import Detection, detect
from muse_app.watermark.match.recovery import typed_recovery
from muse_app.watermark.statistics import check_false_alarm
from muse_app.workflows.checking.describing import describe, recognise
from muse_app.workflows.checking.files import files_to_check, printable, refuse_unread, sha256_of
from muse_app.workflows.checking.holdings import Holdings
from muse_app.workflows.checking.overlap import Delivery
from muse_app.workflows.checking.recording import Recorder
from muse_app.workflows.checking.result import CheckResult
from muse_app.workflows.checking.settings import CheckSettings

__all__ = ["CheckSettings", "Checker"]

PASTED = Path("Pasted rows")


class Checker:
    """Fetches the keys and generators once, for any number of files. Creating it may raise `PassphraseNeeded`."""

    def __init__(
        self, library: Library, settings: CheckSettings | None = None, progress: Progress | None = None
    ) -> None:
        self._settings = settings or CheckSettings()
        check_false_alarm(self._settings.false_alarm)
        self._holdings, self._recorder = Holdings(library, self._settings), Recorder(library)
        self._refuse_unknown_columns()
        self._deliveries = [Delivery(Path(path), progress or Progress()) for path in self._settings.against]
        self._changed = self._settings.changed()

    @property
    def untried(self) -> list[str]:
        """Why a key or a generator could not be used."""
        return self._holdings.untried

    @property
    def unrecorded(self) -> str | None:
        """Why the checks are not in the history, if they are not."""
        return self._recorder.failure

    def check_all(self, paths: Iterable[Path], progress: Progress | None = None) -> Iterator[CheckResult]:
        """Files and whole folders. One bad file stops nothing. Among several files none gets plots: see `plotted`."""
        progress, files = progress or Progress(), files_to_check(paths)
        if len(files) == 1:
            yield self.check(files[0], progress)
            return
        try:
            for number, path in enumerate(files):
                result = self._examine(path, progress.part(number / len(files), (number + 1) / len(files)), False)
                if result.refusal not in HARMLESS:
                    self._recorder.add(result)
                yield result
        finally:
            self._recorder.flush()

    def check(self, source: Path | bytes, progress: Progress | None = None) -> CheckResult:
        """The result for a file or for pasted rows, which is also put in the history.

        A file that cannot be read gets the verdict `unreadable`.
        """
        result = self._examine(source, progress or Progress(), True)
        self._recorder.add(result)
        self._recorder.flush()
        result.notes += [self.unrecorded] if self.unrecorded else []
        return result

    def plotted(self, result: CheckResult, progress: Progress | None = None) -> CheckResult:
        """The result with its plots, if the file is still the same. This is no new check."""
        again = self._examine(result.source, progress or Progress(), True)
        if (again.sha256, again.verdict) != (result.sha256, result.verdict):
            return result
        return replace(
            result, histogram=again.histogram, trace=again.trace, share=again.share, marked_rows=again.marked_rows
        )

    def detect(
        self, frames: Sequence[pd.DataFrame], progress: Progress | None = None, pictures: bool = False
    ) -> Detection:
        held, settings = self._holdings, self._settings
        profiles = held.profiles if held.claimants else []
        return detect(frames, profiles, held.claimants, settings.false_alarm, settings.by_hand, progress, pictures)

    def key_of(self, claimant: int) -> KeyInfo:
        return self._holdings.keys[claimant]

    def _refuse_unknown_columns(self) -> None:
        for name, change in self._settings.recoded.items():
            columns = [column for each in self._holdings.profiles for column in each.columns if column.name == name]
            if not columns:
                raise UserError(f"None of your generators has a column named “{name}”.")
            typed_recovery(columns[-1], change)

    def _examine(self, source: Path | bytes, progress: Progress, pictures: bool) -> CheckResult:
        def blank() -> CheckResult:
            path, content = (PASTED, source) if isinstance(source, bytes) else (source, None)
            return CheckResult(
                path, now(), self._settings.false_alarm, self._changed, pasted=path is PASTED, content=content
            )

        result = blank()
        try:
            self._fill(result, progress, pictures)
        except Cancelled:
            raise
        except UnreadableFile as error:
            result.reason, result.refusal = printable(str(error)), error.kind
            result.skipped = [replace(part, where=printable(part.where)) for part in error.skipped]
        except UserError as error:
            result.reason = printable(str(error))
        except Exception as error:
            # An exception's own text may quote a cell, so only its kind and its place are logged.
            trail = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger(__name__).info("%s while checking a file\n%s", type(error).__name__, trail)
            result = blank()
            result.reason = (
                f"MUSE could not check {result.name} ({type(error).__name__}). Save it as CSV and try again."
            )
        recognise(result, self._holdings)
        return result

    def _fill(self, result: CheckResult, progress: Progress, pictures: bool) -> None:
        source = result.source
        if isinstance(source, Path):
            refuse_unread(source)
        contents = read_contents(source, self._settings.reading, progress.part(0, 0.3))
        if isinstance(source, bytes):
            result.size, result.sha256 = len(source), hashlib.sha256(source).hexdigest()
        else:
            result.size, result.sha256 = source.stat().st_size, sha256_of(source, progress)
        tested = [*contents.sheets, *filter(None, map(buried_addresses, contents.sheets))]
        detection = self.detect([sheet.frame for sheet in tested], progress.part(0.3, 1), pictures)
        describe(result, detection, contents, tested, self._holdings)
        result.overlaps = [delivery.overlap(contents.sheets, progress.part(1, 1)) for delivery in self._deliveries]
