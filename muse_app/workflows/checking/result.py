"""The outcome of checking one file, and its plain words."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from muse_app.library.records import CheckRecord, KeyInfo, Release
from muse_app.watermark.detect.picture import Histogram, Share, Trace
from muse_app.watermark.match.matching import Match
from muse_app.watermark.statistics import format_p_value
from muse_app.workflows.checking.files import printable

Verdict = Literal["found", "not_found", "cannot_tell", "unreadable"]
VERDICT_WORDS = {
    "found": "Mark found",
    "not_found": "No mark found",
    "cannot_tell": "Cannot tell",
    "unreadable": "Unreadable",
}
_LISTED = 5


@dataclass(frozen=True)
class Named:
    """A recipient whose own layer passed its threshold."""

    name: str
    z: float


@dataclass
class CheckResult:
    """Row numbers, in `stretches` and `trace`, are the file's own, as a spreadsheet shows them."""

    path: Path
    time: str
    false_alarm: float
    settings: dict[str, Any]  # only what was changed by hand
    verdict: Verdict = "unreadable"
    reason: str | None = None
    size: int | None = None
    sha256: str | None = None
    z: float | None = None
    threshold: float | None = None
    log_p: float | None = None
    tests: float = 0
    rows: int = 0
    keys: list[KeyInfo] = field(default_factory=list)  # whose marks were found, best first
    keys_tried: list[KeyInfo] = field(default_factory=list)
    profiles_tried: int = 0
    generator: str | None = None
    profile_id: str | None = None
    scheme: str | None = None
    z_scores: dict[str, dict[str, float]] = field(default_factory=dict)
    sheet: str | None = None  # only in a file of several sheets
    columns: Match = ()
    file_columns: list[str] = field(default_factory=list)
    recipients: list[Named] = field(default_factory=list)
    recipients_tried: int = 0
    recipient_threshold: float | None = None
    stretches: list[tuple[int, int]] = field(default_factory=list)  # first and last row, both included
    share: Share | None = None
    histogram: Histogram | None = None
    trace: Trace | None = None
    releases: list[Release] = field(default_factory=list)  # that the finding fits, or with this very SHA-256
    earlier_checks: list[CheckRecord] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on how the file was read; they may quote it

    @property
    def name(self) -> str:
        return printable(self.path.name)

    @property
    def key(self) -> KeyInfo | None:
        return self.keys[0] if self.keys else None

    @property
    def p_value(self) -> float | None:
        """Zero below about 1e-308; `p_text` and `log_p` have no such floor."""
        return None if self.log_p is None else math.exp(self.log_p)

    @property
    def p_text(self) -> str:
        return "" if self.log_p is None else format_p_value(self.log_p)

    @property
    def columns_used(self) -> list[str]:
        return [pairing.column for pairing in self.columns if pairing.source is not None]

    @property
    def exact_release(self) -> Release | None:
        return next((release for release in self.releases if release.sha256 == self.sha256), None)

    @property
    def headline(self) -> str:
        if self.verdict == "found":
            keys = _listing([f"“{key.name}”" for key in self.keys])
            return f"Mark found: this file holds rows made with the key{'s' * (len(self.keys) > 1)} {keys}."
        if self.verdict == "not_found":
            return "No mark found."
        return "Cannot tell." if self.verdict == "cannot_tell" else "This file could not be read."

    @property
    def sentences(self) -> list[str]:
        """What follows the headline."""
        if self.verdict == "found":
            lines = [self._whose(), self._where(), self._chance()]
        elif self.verdict == "not_found":
            lines = [
                "That does not mean that the data is real. It may be someone else's synthetic data, unmarked output, "
                "or a marked table that was changed too much."
            ]
        else:
            lines = [self.reason or ""]
        if release := self.exact_release:
            kind = "table" if release.key_fingerprint else "unmarked table"
            lines.append(f"It is identical, byte for byte, to the {kind} released on {release.time[:10]}.")
        return [line for line in lines if line]

    def summary(self) -> dict[str, Any]:
        """The line that `check --json` prints."""
        return {
            "file": printable(str(self.path)),
            "verdict": self.verdict,
            "z": self.z,
            "threshold": self.threshold,
            "p_value": self.p_value,
            "rows": self.rows,
            "key": self.key.name if self.key else None,
            "recipients": [recipient.name for recipient in self.recipients],
            "reason": self.reason,
        }

    def _whose(self) -> str:
        names = [recipient.name for recipient in self.recipients]
        if len(names) > 1:
            return f"It holds rows from the copies made for {_listing(names, len(names))}."
        if names:
            return f"It comes from the copy made for {names[0]}."
        if self.exact_release and self.exact_release.recipient is None:
            return "It was not made for a named recipient."
        if self.recipients_tried:
            return "MUSE cannot tell whose copy it is: no known recipient's mark stands out."
        return "MUSE cannot tell whose copy it is: no recipients are recorded for this key."

    def _where(self) -> str:
        sheet = f" of the sheet “{self.sheet}”" if self.sheet else ""
        if self.stretches:
            ranges = _listing([f"{first:,} to {last:,}" for first, last in self.stretches])
            return f"The marked rows are about rows {ranges}{sheet}."
        if self.share and self.share.high < 0.9:
            return f"Only some rows{sheet} carry the mark: {share_words(self.share)}."
        return f"The mark is in the sheet “{self.sheet}”." if self.sheet else ""

    def _chance(self) -> str:
        return f"A file made without the key gets this verdict at most {odds_words(self.false_alarm)}."


def odds_words(rate: float) -> str:
    return "once in a million checks" if rate == 1e-6 else f"once in {1 / rate:,.0f} checks"


def share_words(share: Share) -> str:
    estimate, low, high = (
        f"{100 * each:.{0 if each >= 0.1 else 1 if each >= 0.01 else 2}f}%" for each in vars(share).values()
    )
    return f"about {estimate} (between {low} and {high})"


def _listing(items: list[str], most: int = _LISTED) -> str:
    shown = items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
