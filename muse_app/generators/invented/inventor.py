"""Identifiers and personal values, made up after the rows are chosen."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from muse_app.generators.encoding.calendar import DAY
from muse_app.generators.invented import birth_numbers
from muse_app.generators.invented.codes import CodeSupply, Taken
from muse_app.generators.invented.locale_guessing import fits, guess_locale, own_locale
from muse_app.generators.invented.locales import DEFAULT, checked
from muse_app.generators.invented.people import People
from muse_app.generators.invented.recipe import EMPTY, NAMES, Recipe
from muse_app.generators.invented.sexes import find_sexes
from muse_app.generators.schema.column_types import TypedColumn, numbers_of
from muse_app.generators.schema.headers import names_a_person
from muse_app.generators.schema.personal import holds_rare_towns
from muse_app.progress import Progress

Choose = Callable[[str, pd.Series, pd.DataFrame], np.ndarray]
"""Given a column's name, m texts for each row in turn, and the rows' settled cells: each row's pick, below m."""

BLOCK_ROWS = 8_192
# After this many rounds of drawing again for values that were taken, there must be more to draw from.
_ROUNDS = 60
_LAST_KINDS = (*NAMES, "address", "login", "email")


def recipes_for(
    columns: Sequence[TypedColumn], progress: Progress, locale: str | None = None, table: Sequence[TypedColumn] = ()
) -> dict[str, Recipe]:
    """`table` has all the columns beside these. Without a `locale`, it is guessed from them."""
    chosen = checked(locale) if locale else None
    guessed = (
        guess_locale(table or columns) if any(each.personal or holds_rare_towns(each) for each in columns) else DEFAULT
    )
    recipes = {}
    for column in columns:
        progress.stop_if_cancelled()
        real = own_locale(column, guessed)
        locale = real if chosen in (None, guessed) else chosen or real
        recipes[column.name] = Recipe.fit(column, locale, moved=locale != real and not fits(column, locale))
    person = next((names for names in _persons(recipes) if any(recipes[name].kind in NAMES for name in names)), [])
    numbered = [column for column in columns if _scheme(recipes[column.name])]
    if person or numbered:
        named = (column for column in columns if column.name in person and column.personal in ("first_name", "name"))
        sexes = find_sexes(next(named, None), table, guessed)
        for name in (*person[:1], *(column.name for column in numbered)):
            recipes[name] = dataclasses.replace(recipes[name], sexes=sexes)
    for column in numbered:
        born = birth_numbers.born_column(column, _scheme(recipes[column.name]), table)
        recipes[column.name] = dataclasses.replace(recipes[column.name], born=born)
    return recipes


def invention_order(recipes: Mapping[str, Recipe]) -> list[str]:
    """Codes come first, and e-mail addresses after the names that they are made of."""
    ranks = {kind: rank for rank, kind in enumerate(_LAST_KINDS)}
    return sorted(recipes, key=lambda name: ranks.get(recipes[name].kind, -1))


class Inventor:
    """Codes, logins and e-mail addresses never repeat. Within a row, a person's names and addresses agree."""

    def __init__(self, recipes: Mapping[str, Recipe], rng: np.random.Generator) -> None:
        self._recipes, self._rng, self._persons = recipes, rng, _persons(recipes)
        self._supplies = {name: CodeSupply(recipe.form, rng) for name, recipe in recipes.items() if recipe.form}
        self._taken = {name: Taken() for name, recipe in recipes.items() if recipe.is_unique}
        self._births = np.empty(0)

    def invent(
        self,
        n: int,
        rows: pd.DataFrame | None = None,
        choose: Choose | None = None,
        draws: Mapping[str, int] | None = None,
    ) -> dict[str, pd.Series]:
        """The invented cells of `n` rows, whose other cells are `rows`.

        For a column in `draws`, `choose` takes one of that many independent draws of each cell. A pick that would
        repeat a code gives way to a plain draw.
        """
        if not self._recipes:
            return {}
        rows = pd.DataFrame(index=range(n)) if rows is None else rows
        for name, supply in self._supplies.items():
            supply.reserve(n if name in self._taken else 0)
        blocks = [
            self._block(rows.iloc[start : start + BLOCK_ROWS].reset_index(drop=True), choose, draws or {})
            for start in range(0, max(n, 1), BLOCK_ROWS)
        ]
        return {name: pd.concat([block[name] for block in blocks], ignore_index=True) for name in self._recipes}

    def _block(self, rows: pd.DataFrame, choose: Choose | None, draws: Mapping[str, int]) -> dict[str, pd.Series]:
        people: dict[str, People] = {}
        for names in self._persons:
            people |= dict.fromkeys(names, self._people(self._recipes[names[0]], rows))
        columns: dict[str, pd.Series] = {}
        holder = next((people[names[0]] for names in self._persons if self._recipes[names[0]].kind in NAMES), None)
        for name in invention_order(self._recipes):
            recipe, n = self._recipes[name], len(rows)
            if recipe.kind == EMPTY:
                columns[name] = _series(pa.nulls(n, pa.large_string()))
                continue
            if _scheme(recipe):
                people[name] = holder or self._people(recipe, rows)
                self._births = self._births_of(recipe, rows)
            m = draws.get(name, 1) if choose and n and recipe.offers_choice else 1
            options, chosen = self._draw(name, people, np.repeat(np.arange(n), m)), np.arange(n) * m
            if choose and m > 1:
                settled = pd.DataFrame(dict(rows.items()) | columns, index=rows.index, copy=False)
                chosen += choose(name, _series(options), settled)
            if name in people and not recipe.form:
                people[name].settle(chosen)
            texts = self._without_repeats(name, people, options.take(chosen))
            columns[name] = _series(texts).mask(self._rng.random(n) < recipe.blank_share)
        return columns

    def _people(self, recipe: Recipe, rows: pd.DataFrame) -> People:
        said = recipe.sexes.of(rows) if recipe.sexes else np.full(len(rows), np.nan)
        sexes = np.where(np.isnan(said), self._rng.integers(2, size=len(rows)), said)
        return People(recipe.locale, sexes.astype(np.int64), self._rng)

    def _births_of(self, recipe: Recipe, rows: pd.DataFrame) -> np.ndarray:
        """Where the row has no date of birth, any from 1955 to 2004."""
        said = numbers_of(rows[recipe.born]) if recipe.born in rows else np.full(len(rows), np.nan)
        return np.where(np.isnan(said), self._rng.integers(-15 * 365, 35 * 365, len(rows)) * float(DAY), said)

    def _draw(self, name: str, people: Mapping[str, People], rows: np.ndarray, wider: int = 0) -> pa.Array:
        recipe = self._recipes[name]
        if (scheme := _scheme(recipe)) and not wider:
            return self._supplies[name].draw_for(scheme, self._births[rows], people[name].sexes[rows])
        if name in self._supplies:
            return self._supplies[name].draw(len(rows))
        # Once the private network addresses run out, there are the ones kept for future use.
        layout = recipe.layout.replace("10.", f"{239 + wider}.") if wider else recipe.layout
        return people[name].draw(layout, recipe.spelling, recipe.titles, rows, wider)

    def _without_repeats(self, name: str, people: Mapping[str, People], drawn: pa.Array) -> pa.Array:
        if name not in self._taken:
            return drawn
        texts, waiting = drawn.to_numpy(zero_copy_only=False).copy(), np.arange(len(drawn))
        for rounds in itertools.count(1):
            waiting = waiting[~self._taken[name].claim(texts[waiting])]
            if not len(waiting):
                break
            if rounds % _ROUNDS == 0 and name in self._supplies:
                self._supplies[name].widen()
            texts[waiting] = self._draw(name, people, waiting, rounds // _ROUNDS).to_numpy(zero_copy_only=False)
        return pa.array(texts, pa.large_string())


def _persons(recipes: Mapping[str, Recipe]) -> list[list[str]]:
    """The columns of each person in a row: the first of each kind describes one, the second another, and so on."""
    left = [name for name, recipe in recipes.items() if recipe.form is None and recipe.kind in _LAST_KINDS]
    persons = [[name] for name, recipe in recipes.items() if recipe.layout and name not in left]
    while left:
        lead = next((name for name in left if recipes[name].kind in NAMES), left[0])
        alike = [name for name in left if recipes[name].locale == recipes[lead].locale or _follows(recipes[name])]
        kinds = {name: "middle" if recipes[name].layout == "{middle}" else recipes[name].kind for name in alike}
        one_of_each = {kinds[name]: name for name in reversed(alike)}
        if "last_name" in one_of_each and names_a_person(one_of_each.get("name", "")):
            del one_of_each["name"]  # "Manager" beside "Last name" is someone else.
        persons.append(sorted(one_of_each.values(), key=lambda name: recipes[name].kind not in NAMES))
        left = [name for name in left if name not in persons[-1]]
    return persons


def _scheme(recipe: Recipe) -> str:
    """That of a number that says when its holder was born, or ""."""
    return recipe.form.check if recipe.form and recipe.form.check in birth_numbers.LAYOUTS else ""


def _follows(recipe: Recipe) -> bool:
    return recipe.kind in ("login", "email")


def _series(texts: pa.Array) -> pd.Series:
    return pd.Series(pd.array(texts, dtype="str"))
