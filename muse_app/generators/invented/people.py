"""Spell names, addresses, logins and e-mail addresses from layouts such as "{last}, {first}"."""

from __future__ import annotations

import functools
import re
import string
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from muse_app.generators.invented.locales import names_in
from muse_app.generators.schema.known_words import listed, providers

#: The fields that belong to a person, and so agree between columns, each with the list that it is drawn from.
NAME_FIELDS = {"first": "first", "middle": "middle", "last": "last", "last2": "last"}
#: Faker's method for a field, and how many words it is asked for.
_FAKED = {"street": ("street_name", 1_500), "postcode": ("postcode", 10_000), "town": ("city", 500)}
# These domains are reserved, so no message can reach anyone.
_FIXED = {"domain": ["example.com", "example.org", "example.net"]}
_RANGES = {"house": (1, 150), "octet": (1, 255), "serial": (10, 10_000)}


class People:
    """Some rows' people: each one's sex (0 for a woman, 1 for a man), and the names that are settled so far."""

    def __init__(self, locale: str, sexes: np.ndarray, rng: np.random.Generator) -> None:
        self._locale, self.sexes, self._rng = locale, sexes, rng
        self._names: dict[str, np.ndarray] = {}
        self._drawn: dict[str, np.ndarray] = {}

    def draw(self, layout: str, spelling: str, titles: Sequence[str], rows: np.ndarray, wider: int = 0) -> pa.Array:
        """A text for each of `rows`, which may repeat. Serial numbers get `wider` more digits.

        A field is `{name}` or `{name:how}`, where `how` holds any of "initial", "ascii", "word", "lower" and "upper".
        `spelling` holds those that apply to every field.
        """
        self._drawn = {}
        parts: list[pa.Array | pa.Scalar] = []
        for literal, field, how, _ in string.Formatter().parse(layout):
            if literal:
                parts.append(pa.scalar(literal, pa.large_string()))
            if field == "title":
                parts.append(pa.array(titles, pa.large_string()).take(self.sexes[rows]))
            elif field == "serial" and wider:
                parts.append(pa.array(self._rng.integers(10 ** (4 + wider), size=len(rows))).cast(pa.large_string()))
            elif field:
                words = _words(self._locale, NAME_FIELDS.get(field, field), f"{how} {spelling}")
                parts.append(words.take(self._picks(field, len(words), rows)))
        return pc.binary_join_element_wise(*parts, pa.scalar("", pa.large_string()))

    def settle(self, chosen: np.ndarray) -> None:
        """Keep the names in these texts of the last draw: one for each person, in order."""
        self._names |= {field: picks[chosen] for field, picks in self._drawn.items()}

    def _picks(self, field: str, size: int, rows: np.ndarray) -> np.ndarray:
        if field not in NAME_FIELDS:
            return self._rng.integers(size, size=len(rows))
        if field in self._names:
            return self._names[field][rows]
        if field not in self._drawn:
            women, men = map(len, getattr(names_in(self._locale), NAME_FIELDS[field]))
            is_man = self.sexes[rows]
            within = (self._rng.random(len(rows)) * np.array([women, men])[is_man]).astype(np.int64)
            self._drawn[field] = within + women * is_man
        return self._drawn[field]


@functools.cache
def _words(locale: str, field: str, how: str) -> pa.Array:
    words = plain_words(locale, field)
    if "ascii" in how or "word" in how:
        person = providers("person").get(locale)
        pairs = (*getattr(person, "first_name_pairs", ()), *getattr(person, "last_name_pairs", ()))
        latin = {pair[0]: pair[-1] for pair in pairs}
        words = [anyascii(latin.get(word, word)) for word in words]
    if "word" in how and field in NAME_FIELDS:
        words = [re.sub("[^A-Za-z]", "", word) or "x" for word in words]
    if "initial" in how:
        words = [word[0] for word in words]
    if "upper" in how or "lower" in how:
        words = [word.upper() if "upper" in how else word.lower() for word in words]
    return pa.array(words, pa.large_string())


@functools.cache
def plain_words(locale: str, field: str) -> list[str]:
    """Combining lists in bulk is far quicker than calling Faker for each cell."""
    if field in _RANGES:
        return list(map(str, range(*_RANGES[field])))
    if field in _FAKED:
        from faker import Faker

        faker = Faker(locale, use_weighting=False)
        faker.seed_instance(0)
        make, count = getattr(faker, _FAKED[field][0]), _FAKED[field][1]
        if field == "town" and (towns := listed(providers("address").get(locale), "cities")):
            return towns  # Faker's own order of them can differ from run to run.
        return [" ".join(str(make()).split()) for _ in range(count)]
    if field in _FIXED:
        return _FIXED[field]
    women, men = getattr(names_in(locale), "last" if field == "namesake" else field)
    return men if field == "namesake" else women + men
