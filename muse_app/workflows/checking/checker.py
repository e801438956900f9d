"""Check suspect files against the library's keys and profiles."""

from __future__ import annotations

import contextlib
import logging
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from muse_app.errors import Cancelled, UserError
from muse_app.keys.errors import PassphraseNeeded, WrongPassphrase
from muse_app.library.library import Library
from muse_app.library.records import CheckRecord, KeyInfo, now
from muse_app.progress import Progress
from muse_app.tables.read.sheets import ReadOptions, Sheet, read_sheets
from muse_app.watermark.detect.detection import Claimant, Detection, detect
from muse_app.watermark.format.keying import normalise_recipient
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.statistics import DEFAULT_FALSE_ALARM, check_false_alarm, log_p_value
from muse_app.workflows.checking.files import files_to_check, printable, sha256_of
from muse_app.workflows.checking.result import CheckResult, Named

_DOUBTS = {
    "no profile": "No profile on this computer has these columns. If the file may be yours, import the checking kit "
    "of the key that marked it, or match its columns by hand.",
    "too few rows": "The file has too few rows to show a mark. Check a longer excerpt: 50 rows are usually enough.",
    "too few different rows": "The file has too few different rows to show a mark. Check a longer excerpt.",
    "too few columns": "Too few of the generator's columns are in the file to show a mark. Check a fuller copy, or "
    "match its columns by hand.",
}


@dataclass(frozen=True)
class CheckSettings:
    """`recipients` are names to try besides the recorded ones. `columns` maps a profile's column to the file's, or to
    None to leave it out."""

    key: str | None = None
    false_alarm: float = DEFAULT_FALSE_ALARM
    recipients: Sequence[str] = ()
    columns: Mapping[str, str | None] = field(default_factory=dict)
    reading: ReadOptions = field(default_factory=ReadOptions)

    def changed(self) -> dict[str, Any]:
        """What differs from the defaults, as JSON values."""
        defaults = asdict(CheckSettings())
        mine = asdict(replace(self, recipients=tuple(self.recipients), columns=dict(self.columns)))
        changed = {name: value for name, value in mine.items() if value != defaults[name]}
        if "reading" in changed:
            changed["reading"] = {name: value for name, value in mine["reading"].items() if value is not None}
        return changed


def generator_columns(library: Library) -> dict[str, tuple[str, list[str]]]:
    """By profile id, each generator's name and the columns that `CheckSettings.columns` can match by hand."""
    generators = {}
    for stored in library.profiles():
        with contextlib.suppress(UserError):  # A check names the profiles that it cannot read.
            generators[stored.id] = (stored.name, list(Profile.from_bytes(stored.data).column_names))
    return generators


class Checker:
    """Fetches the keys and profiles once, for any number of files. Creating it may raise `PassphraseNeeded`."""

    def __init__(self, library: Library, settings: CheckSettings | None = None) -> None:
        self._library, self._settings = library, settings or CheckSettings()
        check_false_alarm(self._settings.false_alarm)
        self.untried: list[str] = []  # why a key or a profile could not be used
        self._keys: list[KeyInfo] = []
        self._claimants: list[Claimant] = []
        self._load_keys()
        self._profiles: list[Profile] = []
        self._generators: dict[str, str] = {}
        for stored in library.profiles():
            try:
                self._profiles.append(Profile.from_bytes(stored.data))
                self._generators[self._profiles[-1].id] = stored.name
            except UserError as error:
                self.untried.append(f"The profile of “{stored.name}” could not be tried. {error}")

    def check_all(self, paths: Iterable[Path], progress: Progress | None = None) -> Iterator[CheckResult]:
        """Files and whole folders. One bad file stops nothing."""
        progress, files = progress or Progress(), files_to_check(paths)
        for number, path in enumerate(files):
            yield self.check(path, progress.part(number / len(files), (number + 1) / len(files)))

    def check(self, path: Path, progress: Progress | None = None) -> CheckResult:
        """The result, which is also put in the history. A file that cannot be read gets the verdict `unreadable`."""
        progress, settings = progress or Progress(), self._settings
        result = CheckResult(path, now(), settings.false_alarm, settings.changed())
        try:
            sheets = read_sheets(path, settings.reading, progress.part(0, 0.3))
            result.size, result.sha256 = path.stat().st_size, sha256_of(path, progress)
            self._describe(result, self.detect([sheet.frame for sheet in sheets], progress.part(0.3, 1)), sheets)
        except Cancelled:
            raise
        except UserError as error:
            result.reason = printable(str(error))
        except Exception as error:
            # An exception's own text may quote a cell, so only its kind and its place are logged.
            trail = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger(__name__).info("%s while checking a file\n%s", type(error).__name__, trail)
            reason = f"MUSE could not check {result.name} ({type(error).__name__}). Save it as CSV and try again."
            result = CheckResult(path, result.time, result.false_alarm, result.settings, reason=reason)
        self._record(result)
        return result

    def detect(self, frames: Sequence[pd.DataFrame], progress: Progress | None = None) -> Detection:
        settings = self._settings
        return detect(frames, self._profiles, self._claimants, settings.false_alarm, settings.columns, progress)

    def key_of(self, claimant: int) -> KeyInfo:
        return self._keys[claimant]

    def _load_keys(self) -> None:
        library, settings = self._library, self._settings
        wanted = library.keys() if settings.key is None else [library.find_key(settings.key)]
        if not wanted:
            raise UserError("There is no key to check with. Create a key, or import a checking kit.")
        if not all(map(normalise_recipient, settings.recipients)):
            raise UserError("A recipient's name needs at least one letter or digit.")
        for key in wanted:
            try:
                secret = library.secret(key)
            except (PassphraseNeeded, WrongPassphrase):
                raise
            except UserError as error:
                if not self._keys and key is wanted[-1]:
                    raise
                self.untried.append(f"The key “{key.name}” could not be tried. {error}")
                continue
            names = {normalise_recipient(name): name for name in [*settings.recipients, *library.recipients(key)]}
            self._keys.append(key)
            self._claimants.append(Claimant(secret, list(names.values())))

    def _describe(self, result: CheckResult, detection: Detection, sheets: Sequence[Sheet]) -> None:
        result.verdict, result.keys_tried, result.profiles_tried = detection.verdict, self._keys, len(self._profiles)
        result.reason = _DOUBTS[detection.doubt] if detection.doubt else None
        if self.untried and not detection.found:
            result.verdict, result.reason = "cannot_tell", " ".join(self.untried)
        result.rows = sum(len(sheet.frame) for sheet in sheets)
        result.file_columns = list(sheets[0].frame.columns)
        result.notes = [*self.untried, *(note for sheet in sheets for note in sheet.notes)]
        if detection.display is None or detection.z is None:
            return
        finding = detection.display.finding
        part, sheet = finding.part, sheets[finding.part.table]
        result.generator, result.profile_id = self._generators[part.profile.id], part.profile.id
        result.columns, result.file_columns = part.match, list(sheet.frame.columns)
        if detection.doubt == "no profile":
            return
        result.z, result.threshold, result.tests = detection.z, detection.threshold, detection.tests
        result.log_p, result.z_scores = log_p_value(detection.z, detection.tests), finding.z_scores
        result.rows, result.sheet = detection.rows, sheet.name if len(sheets) > 1 else None
        result.histogram, result.share = detection.display.histogram, detection.display.share
        numbers = sheet.row_numbers[part.start : part.end]
        result.stretches = [(int(numbers[start]), int(numbers[end - 1])) for start, end in finding.stretches]
        if trace := detection.display.trace:
            result.trace = replace(trace, rows=[int(numbers[row]) for row in trace.rows])
        if detection.found:
            self._attribute(result, detection)

    def _attribute(self, result: CheckResult, detection: Detection) -> None:
        claimants = list(dict.fromkeys(finding.claimant for finding in detection.found))
        result.keys, result.scheme = [self._keys[each] for each in claimants], detection.found[0].variant
        result.recipients_tried = sum(len(self._claimants[each].recipients) for each in claimants)
        result.recipient_threshold = detection.recipient_threshold if result.recipients_tried else None
        for (_, name), z in detection.recipients.items():
            if all(name != named.name for named in result.recipients):
                result.recipients.append(Named(name, z))
        pairs = {(self._keys[finding.claimant].fingerprint, finding.part.profile.id) for finding in detection.found}
        named = {normalise_recipient(recipient.name) for recipient in result.recipients}
        result.releases = [
            release
            for release in self._library.releases()
            if (release.key_fingerprint, release.profile_id) in pairs
            # With nobody named, listing recipients' copies would cast suspicion on all of them.
            and (normalise_recipient(release.recipient or "") in named if named else release.recipient is None)
        ]

    def _record(self, result: CheckResult) -> None:
        if result.sha256:
            identical = (release for release in self._library.releases() if release.sha256 == result.sha256)
            result.releases += [release for release in identical if release not in result.releases]
            result.earlier_checks = self._library.checks(result.sha256)
        record = CheckRecord(
            time=result.time,
            file_name=result.name,
            sha256=result.sha256,
            verdict=result.verdict,
            z=result.z,
            threshold=result.threshold,
            key_fingerprint=result.key.fingerprint if result.key else None,
            recipients=[recipient.name for recipient in result.recipients],
            settings=result.settings,
        )
        self._library.record_check(record)
