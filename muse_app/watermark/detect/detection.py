"""The verdict on one file's tables, with every test that was tried paid for in one threshold."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from muse_app.progress import Progress
from muse_app.watermark import statistics
from muse_app.watermark.detect import picture
from muse_app.watermark.detect.examination import Examination, KeyScores, count_tests
from muse_app.watermark.detect.rare_evidence import WAVE_TESTS
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.match.matching import Match, Matcher, read_matched

Doubt = Literal["no profile", "too few rows", "too few different rows", "too few columns"]

PART_ROWS = 1 << 20  # a longer table is tested in equal parts, which bounds memory
_PART_CELLS = 1 << 24
_DEFAULT_STRENGTH, _ = statistics.best_of(8)
_CLEAR_MARGIN = 1.5  # "no mark found" is said only where a default mark would pass the threshold by this much


@dataclass(frozen=True)
class Claimant:
    """A key that the file is tried against, and the recipients that it has made copies for."""

    key: bytes = field(repr=False)
    recipients: Sequence[str] = ()


@dataclass(frozen=True)
class Part:
    """Consecutive rows of one table, matched to one profile."""

    table: int
    start: int
    end: int
    profile: Profile
    match: Match

    @property
    def columns_used(self) -> int:
        return sum(pairing.source is not None for pairing in self.match)

    @property
    def recognised(self) -> bool:
        """Whether these are the profile's columns, and not a few that happen to look alike."""
        named = sum(pairing.how != "content" for pairing in self.match if pairing.source is not None)
        return named >= min(2, len(self.match)) or 2 * self.columns_used > len(self.match)


@dataclass(frozen=True)
class Finding:
    """One key's best test on one part, and what there is to show of it. Rows count from 0 within the part."""

    claimant: int
    part: Part
    z: float
    variant: str
    test: str
    z_scores: dict[str, dict[str, float]]
    effective_rows: float
    stretches: list[tuple[int, int]]


@dataclass(frozen=True)
class Display:
    finding: Finding
    histogram: picture.Histogram | None = None
    trace: picture.Trace | None = None
    share: picture.Share | None = None


@dataclass
class Detection:
    """`found` holds the findings that pass the threshold, best first. `display` is of the best of them or, with none,
    of the part that had the most evidence to give. `z` is the best of all tests."""

    false_alarm: float
    pictures: bool  # whether `display` gets its plots
    tests: float = 0
    z: float | None = None
    rows: int = 0
    found: list[Finding] = field(default_factory=list)
    display: Display | None = None
    doubt: Doubt | None = None
    recipient_tests: float = 0
    recipient_z: dict[tuple[int, str], float] = field(default_factory=dict)

    @property
    def verdict(self) -> Literal["found", "not_found", "cannot_tell"]:
        return "found" if self.found else "cannot_tell" if self.doubt else "not_found"

    @property
    def threshold(self) -> float:
        return statistics.threshold(self.false_alarm, max(self.tests, 1))

    @property
    def recipient_threshold(self) -> float:
        return statistics.threshold(self.false_alarm, max(self.recipient_tests, 1))

    @property
    def recipients(self) -> dict[tuple[int, str], float]:
        """The z of each (claimant, name) that passes, best first."""
        ranked = sorted(self.recipient_z.items(), key=lambda item: -item[1])
        return {who: z for who, z in ranked if z >= self.recipient_threshold}


def detect(
    tables: Sequence[pd.DataFrame],
    profiles: Sequence[Profile],
    claimants: Sequence[Claimant],
    false_alarm: float = statistics.DEFAULT_FALSE_ALARM,
    by_hand: Mapping[str, str | None] | None = None,
    progress: Progress | None = None,
    pictures: bool = True,
) -> Detection:
    """A file made without any of the keys is found with probability at most `false_alarm`, whatever it holds."""
    statistics.check_false_alarm(false_alarm)
    progress = progress or Progress()
    parts = _parts(tables, profiles, by_hand, progress)
    detection = Detection(
        false_alarm, pictures, tests=len(claimants) * sum(count_tests(part.end - part.start) for part in parts)
    )
    for number, part in enumerate(parts):
        step = progress.part(number / len(parts), (number + 1) / len(parts))
        cells = read_matched(part.profile, tables[part.table].iloc[part.start : part.end], part.match, step)
        _examine(detection, part, Examination(part.profile, cells, step.part(0, 0.6)), claimants, step.part(0.6, 1))
        del cells
    detection.found.sort(key=lambda finding: -finding.z)
    if detection.display:
        shown = detection.display.finding.part
        tested = {part.table for part in parts if part is shown or (part.profile is shown.profile and part.recognised)}
        detection.rows = sum(len(tables[number]) for number in tested)
    detection.doubt = None if detection.found else _doubt(detection)
    return detection


def _parts(
    tables: Sequence[pd.DataFrame],
    profiles: Sequence[Profile],
    by_hand: Mapping[str, str | None] | None,
    progress: Progress,
) -> list[Part]:
    parts = []
    for number, frame in enumerate(tables):
        matcher = Matcher(frame, progress)
        for profile in profiles if len(frame) else ():
            progress.update("Matching the columns", 0)
            count = -(-len(frame) // min(PART_ROWS, _PART_CELLS // len(profile.columns)))
            bounds = [len(frame) * each // count for each in range(count + 1)]
            for match in matcher.matches(profile, by_hand):
                if any(pairing.source is not None for pairing in match):
                    parts += [Part(number, start, end, profile, match) for start, end in itertools.pairwise(bounds)]
    return parts


def _examine(
    detection: Detection, part: Part, examination: Examination, claimants: Sequence[Claimant], progress: Progress
) -> None:
    best: tuple[Finding, KeyScores] | None = None
    for number, claimant in enumerate(claimants):
        progress.update("Trying the keys", number / len(claimants))
        scores = examination.score(claimant.key)
        z, variant, test = scores.best
        passed = z >= detection.threshold
        stretches = []
        if passed and variant in examination.rare:
            stretches = picture.marked_stretches(
                examination.rare[variant], scores.row_sums[variant], detection.threshold
            )
        finding = Finding(
            number, part, z, variant, test, scores.z_scores, examination.rare["rare"].effective_rows, stretches
        )
        detection.z = z if detection.z is None else max(detection.z, z)
        if passed:
            detection.found.append(finding)
            z_scores, tests = examination.trace(claimant.key, variant, claimant.recipients, _rows_of(finding))
            detection.recipient_tests += tests
            for name, value in z_scores.items():
                detection.recipient_z[number, name] = max(value, detection.recipient_z.get((number, name), value))
        if best is None or z > best[0].z:
            best = (finding, scores)
    shown = detection.display
    if best and (shown is None or _interest(best[0], detection) > _interest(shown.finding, detection)):
        key = claimants[best[0].claimant].key
        detection.display = (
            _display(*best, examination, key, detection.threshold) if detection.pictures else Display(best[0])
        )


def _interest(finding: Finding, detection: Detection) -> tuple[float, bool, float]:
    return finding.z if finding.z >= detection.threshold else 0, finding.part.recognised, finding.effective_rows


def _rows_of(finding: Finding) -> np.ndarray:
    ranges = finding.stretches or [(0, finding.part.end - finding.part.start)]
    return np.concatenate([np.arange(start, end) for start, end in ranges])


def _display(finding: Finding, scores: KeyScores, examination: Examination, key: bytes, threshold: float) -> Display:
    rows, found = _rows_of(finding), finding.z >= threshold
    variant = finding.variant if found else "rare"
    histogram = picture.histogram(examination, key, variant, rows)
    if variant not in examination.rare:
        return Display(finding, histogram)
    evidence, row_sums = examination.rare[variant], scores.row_sums[variant]
    # Where only the waves are left, the rows' own scores say nothing of how many are marked.
    silent = WAVE_TESTS if examination.profile.waves and variant == "rare" else ()
    countable = found and any(z >= threshold for test, z in finding.z_scores[variant].items() if test not in silent)
    share = picture.marked_share(evidence, row_sums, rows, 2 * len(finding.stretches)) if countable else None
    return Display(finding, histogram, picture.trace(evidence, row_sums), share)


def _doubt(detection: Detection) -> Doubt | None:
    """Why the absence of a mark would mean nothing in this file, if so."""
    if detection.display is None or not detection.display.finding.part.recognised:
        return "no profile"
    finding = detection.display.finding
    needed = ((detection.threshold + _CLEAR_MARGIN) / _DEFAULT_STRENGTH) ** 2
    if finding.effective_rows >= needed:
        return None
    if finding.part.end - finding.part.start < 1.25 * needed:
        return "too few rows"
    return "too few columns" if finding.part.columns_used < len(finding.part.match) else "too few different rows"
