"""Names that people type for keys and recipients."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from muse_app.errors import UserError
from muse_app.watermark.format.keying import normalise_recipient

MAX_NAME_LENGTH = 200
_OFFERED = 5
_SHORTEST_WITH_A_SLIP, _SHORTEST_STEM, _LONGEST_ENDING = 4, 4, 3
_LEGAL_FORM = re.compile(
    "^(?:the|and|ltd|limited|inc|incorporated|llc|llp|plc|corp|corporation|co|company|pty|gmbh|ag|kg|sa|sas|sarl|srl|spa|"
    "bv|nv|ab|as|oy|ооо)$|(?:股份)?有限公司|株式会社"
)
_SERIAL = re.compile(r"\d+|[a-z]{1,2}|[α-я]|[ivx]+")  # What tells "Site 1" from "Site 2", and "Lab A" from "Lab B".


class NameTaken(UserError):
    """Another key has this name."""


class UnknownKey(UserError):
    """No key has this name."""


class SimilarRecipient(UserError):
    """The name is another spelling of `existing`, and would get the same mark. Ask, then confirm or rename."""

    def __init__(self, name: str, existing: str) -> None:
        super().__init__(
            f'"{name}" would get the same mark as the existing recipient "{existing}". '
            f'If they are the same, use "{existing}"; if not, choose a name that differs more.'
        )
        self.name = name
        self.existing = existing


class CloseRecipient(UserError):
    """The name is new, but may be a slip for one of `known`. Ask, then use that one or confirm the name as new."""

    def __init__(self, name: str, known: Sequence[str]) -> None:
        self.name = name
        self.known = list(known[:_OFFERED])
        offered = " or ".join(f'"{each}"' for each in self.known)
        super().__init__(f'"{name}" is not a known recipient. Did you mean {offered}?')


class Likeness(NamedTuple):
    """What is compared of two recipients' names."""

    words: list[frozenset[str]]  # The slips of each word that is no legal form.
    serials: list[str]
    slips: frozenset[str]  # Of the whole name.

    @classmethod
    @functools.lru_cache(maxsize=10_000)
    def of(cls, name: str) -> "Likeness":
        every = words_of(name)
        words = list(filter(None, (_LEGAL_FORM.sub("", word) for word in every))) or every
        serials = list(filter(_SERIAL.fullmatch, words))
        return cls(list(map(_word_forms, words)), serials, _slips("".join(every)) | _slips("".join(words)))

    def is_close_to(self, other: "Likeness") -> bool:
        if self.serials and other.serials and self.serials != other.serials:
            return False
        return bool(self.slips & other.slips) or self._is_within(other) or other._is_within(self)

    def _is_within(self, other: "Likeness") -> bool:
        return all(any(word & theirs for theirs in other.words) for word in self.words)


def _slips(text: str) -> frozenset[str]:
    """Patterns that two texts share if they differ by one letter, or by the order of two."""
    patterns = {text}
    for place in range(len(text) + 1 if len(text) >= _SHORTEST_WITH_A_SLIP else 0):
        before, rest = text[:place], text[place:]
        patterns |= {f"{before}?{rest}", f"{before}?{rest[1:]}", f"{before}{sorted(rest[:2])}{rest[2:]}"}
    return frozenset(patterns)


def _word_forms(word: str) -> frozenset[str]:
    """Its slips, and its stems: "Traders" may be "Trading"."""
    return _slips(word) | {word[:end] for end in range(max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING), len(word))}


def refuse_close_names(names: Sequence[str], known: Sequence[str]) -> None:
    """Names that are given together are meant to differ, so they are not compared with each other."""
    marks = set(map(normalise_recipient, known))
    fresh = [name for name in names if normalise_recipient(name) not in marks and words_of(name)]
    others = {name: Likeness.of(name) for name in set(known) - set(names)} if fresh else {}
    for name in fresh:
        likeness = Likeness.of(name)
        if close := sorted(other for other, theirs in others.items() if likeness.is_close_to(theirs)):
            raise CloseRecipient(name, close)


def settle_spelling(name: str, spellings: Sequence[str], confirmed: bool) -> str:
    """The spelling under which to issue a copy, given the known names that have the same mark."""
    if not normalise_recipient(name):
        raise UserError(f'The recipient\'s name "{name}" needs at least one letter or digit.')
    known = name in spellings
    rivals = [other for other in spellings if not known or words_of(other) != words_of(name)]
    if rivals and not confirmed:
        raise SimilarRecipient(name, rivals[0])
    return name if known or not spellings else spellings[0]


def clash_sentence(names: Sequence[str]) -> str:
    listed = " and ".join(f'"{name}"' for name in names)
    return f"{listed} share one mark, so a check cannot tell their copies apart. Give further copies a new name."


def words_of(name: str) -> list[str]:
    """Folded as the mark folds them. A number is a word of its own."""
    spaced = "".join(" " if unicodedata.category(c)[0] in "PSZ" else c for c in name)
    return [word for word in map(normalise_recipient, re.findall(r"\d+|[^\d ]+", spaced)) if word]


def tidy(name: str, what: str) -> str:
    """The name as it is stored and shown. `what` is "key" or "recipient"."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    categories = set(map(unicodedata.category, name))
    if categories <= {"Cf", "Zs"}:
        raise UserError(f"The {what} needs a name.")
    if len(name) > MAX_NAME_LENGTH:
        raise UserError(f"The {what}'s name is too long. Use at most {MAX_NAME_LENGTH} characters.")
    if categories & {"Cc", "Cs"}:
        raise UserError(f"The {what}'s name holds a character that cannot be shown. Type it again.")
    return name


def fold_key_name(name: str) -> str:
    """Equal for key names that differ only in case, spacing or how their letters are encoded."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).split())
