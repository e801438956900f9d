"""Identifiers and personal values, made up after the rows are chosen. None equals a real one."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.invented.code_shapes import CodeShape, CodeSupply, shape_of
from muse_app.generators.protection.sieve import Sieve, text_digests
from muse_app.generators.schema.column_types import TypedColumn
from muse_app.generators.schema.headers import names_a_person
from muse_app.progress import Progress

SHAPED = ("identifier", "phone", "card", "account")
# After this many tries, Faker's lists hold few names that the real table lacks, and names are joined in pairs.
PLAIN_TRIES = 12


@dataclass(frozen=True)
class Recipe:
    """How to fill one column. `kind` is "identifier" or a key of `personal.TITLES`."""

    kind: str
    blank_share: float
    shape: CodeShape
    real: Sieve

    @classmethod
    def fit(cls, column: TypedColumn) -> Self:
        kind, counts = column.personal or "identifier", column.cells.counts
        blank_share = 1 - counts.sum() / len(column.cells.texts)
        # A first or last name that many rows share points at nobody.
        real = pd.Series(counts.index[counts < LEAST_ROWS] if kind.endswith("_name") else counts.index, dtype="str")
        shape = shape_of(real) if kind in SHAPED else []
        return cls(kind, round(float(blank_share), 4), shape, Sieve.fit(text_digests(real)))

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "real": self.real.to_json()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "real": Sieve.from_json(data["real"])})


def recipes_for(columns: Sequence[TypedColumn], progress: Progress) -> dict[str, Recipe]:
    recipes = {}
    for column in columns:
        progress.stop_if_cancelled()
        recipes[column.name] = Recipe.fit(column)
    return recipes


class Inventor:
    """Codes, numbers and e-mail addresses never repeat. Within a row, names and the e-mail address agree."""

    def __init__(self, recipes: Mapping[str, Recipe], rng: np.random.Generator) -> None:
        self._recipes, self._rng = recipes, rng
        self._supplies = {name: CodeSupply(recipe.shape, rng) for name, recipe in recipes.items() if recipe.shape}
        self._serial = 1

    def invent(self, n: int) -> dict[str, pd.Series]:
        columns = {name: self._codes(name, n) for name in self._supplies} | self._people(n)
        return {
            name: texts.mask(self._rng.random(n) < self._recipes[name].blank_share) for name, texts in columns.items()
        }

    def _codes(self, name: str, n: int) -> pd.Series:
        parts = [self._supplies[name].take(0)]
        while n:
            codes = self._supplies[name].take(n)
            parts.append(codes[~self._recipes[name].real.matches(text_digests(codes))])
            n -= len(parts[-1])
        return pd.concat(parts, ignore_index=True)

    def _people(self, n: int) -> dict[str, pd.Series]:
        recipes = {name: recipe for name, recipe in self._recipes.items() if not recipe.shape}
        columns: dict[str, pd.Series] = {}
        # The first column of each kind describes one person, the second another, and so on.
        while recipes:
            one_of_each = {recipe.kind: name for name, recipe in reversed(recipes.items())}
            if "last_name" in one_of_each and names_a_person(one_of_each.get("name", "")):
                del one_of_each["name"]  # "Manager" beside "Last name" is someone else.
            columns |= self._person({name: recipes.pop(name) for name in one_of_each.values()}, n)
        return columns

    def _person(self, recipes: Mapping[str, Recipe], n: int) -> dict[str, pd.Series]:
        rounds: list[pd.DataFrame] = []
        while n or not rounds:
            parts = 1 + len(rounds) // PLAIN_TRIES
            first, last = self._pick("first", n, parts), self._pick("last", n, parts)
            drawn = pd.DataFrame({name: self._spell(recipe.kind, first, last) for name, recipe in recipes.items()})
            clashes = [recipe.real.matches(text_digests(drawn[name])) for name, recipe in recipes.items()]
            rounds.append(drawn[~np.any(clashes, axis=0)])
            n -= len(rounds[-1])
        people = pd.concat(rounds).sample(frac=1, random_state=self._rng, ignore_index=True)
        return {name: people[name] for name in recipes}

    def _spell(self, kind: str, first: pd.Series, last: pd.Series) -> pd.Series:
        n = len(first)
        if kind == "email":
            serials = pd.Series(self._serial + self._rng.permutation(n)).astype("str")
            self._serial += n
            # This domain is reserved, so no message can reach anyone.
            return (first + "." + last).str.lower() + serials + "@example.com"
        if kind == "address":
            numbers = pd.Series(self._rng.integers(1, 2000, n)).astype("str")
            return numbers + " " + self._pick("last", n) + " " + self._pick("street", n)
        return first if kind == "first_name" else last if kind == "last_name" else first + " " + last

    def _pick(self, sort: str, n: int, parts: int = 1) -> pd.Series:
        words = _faker_words()[sort]
        picked = words.take(self._rng.integers(len(words), size=n)).reset_index(drop=True)
        return picked if parts == 1 else picked + "-" + self._pick(sort, n, parts - 1)


@functools.cache
def _faker_words() -> dict[str, pd.Series]:
    """Faker's word lists. Combining them in bulk is far quicker than calling Faker for each cell."""
    from faker.providers.address.en_US import Provider as Addresses
    from faker.providers.person.en_US import Provider as People

    lists = {"first": People.first_names, "last": People.last_names, "street": Addresses.street_suffixes}
    return {sort: pd.Series(sorted(set(words)), dtype="str") for sort, words in lists.items()}
