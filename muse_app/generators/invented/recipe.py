"""How to fill one column with invented values. A recipe holds no record of the real ones."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import pandas as pd

from muse_app.generators.invented.code_forms import CodeForm, form_of, local_examples
from muse_app.generators.invented.layouts import PLAIN, layout_of, spelling_of, titles_of
from muse_app.generators.invented.locales import DEFAULT
from muse_app.generators.invented.sexes import Sexes
from muse_app.generators.schema.column_types import ColumnType, TypedColumn
from muse_app.generators.schema.national_ids import SCHEMES
from muse_app.generators.schema.personal import holds_rare_towns
from muse_app.generators.schema.shapes import IPV4, share_of

NAMES = ("first_name", "last_name", "name")
EMPTY = "empty"
# Among this many values, a release seldom draws the same one twice.
_RARE = 10**8


@dataclass(frozen=True)
class Recipe:
    """`kind` is "identifier", "town", `EMPTY` or a key of `personal.TITLES`.

    A code has a `form`, and anything else a `layout`.
    `spelling` and `titles` are as `People.draw` takes them. `born` names the date that a national id spells out.
    """

    kind: str
    blank_share: float
    form: CodeForm | None = None
    layout: str = ""
    spelling: str = ""
    titles: list[str] = field(default_factory=list)
    locale: str = DEFAULT
    sexes: Sexes | None = None
    born: str = ""

    @property
    def is_unique(self) -> bool:
        """Whether no value is given twice. What is left of masked cards and addresses does repeat."""
        written = "".join(signs for signs in self.form.shape if len(signs) == 1) if self.form else self.layout
        is_masked = self.kind != "identifier" and re.search(r"[*•]{2}|[Xx#]{3}", written)
        return self.kind not in (*NAMES, "firm", "address", "postcode", "town", EMPTY) and not is_masked

    @property
    def offers_choice(self) -> bool:
        """Whether many draws of a cell are cheap."""
        return self.kind != EMPTY and not (self.form and self.form.check in SCHEMES)

    @property
    def is_rare(self) -> bool:
        """Whether there are so many values to choose from that one says enough without the rest of its row."""
        if self.form is None:
            return self.kind == "email" and self.is_unique
        return self.offers_choice and self.form.size(self.form.reserved or self.form.starts) >= _RARE

    @classmethod
    def fit(cls, column: TypedColumn, locale: str = DEFAULT, moved: bool = False) -> Self:
        """`moved` says that the real people are from elsewhere, so that their numbers and streets are no guide."""
        kind, cells = column.personal or "identifier", column.cells
        blank_share = round(float((cells.texts == "").mean()), 4)
        probe = list(cells.probe)
        if holds_rare_towns(column):
            return cls("town", blank_share, layout="{town}", spelling=spelling_of(probe, locale), locale=locale)
        if column.type is ColumnType.FREE_TEXT:
            return cls(EMPTY, 1)
        if kind == "postcode" and (moved or share_of(probe, r"[\d-]+") < 0.5):
            return cls(kind, blank_share, layout="{postcode}", locale=locale)
        if kind not in PLAIN or (kind == "network" and share_of(probe, IPV4) < 0.5):
            texts = pd.Series(cells.counts.index, dtype="str")
            texts = local_examples(kind, texts, locale[-2:]) if moved and column.personal else texts
            return cls(kind, blank_share, form_of(kind, texts, locale[-2:]), locale=locale)
        spelling = spelling_of(probe, locale) if kind in (*NAMES, "firm", "address") else ""
        if moved:
            spelling = spelling.removesuffix("ascii").strip()
            probe = [] if kind == "address" or titles_of(probe) else probe
        titles = titles_of(probe) if kind == "name" else []
        return cls(kind, blank_share, None, layout_of(kind, probe, locale), spelling, titles, locale)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        if "real" in data:
            # Version 1. Its filter of real values is left behind.
            form = CodeForm(data["shape"]) if data["shape"] else None
            return cls(data["kind"], data["blank_share"], form, "" if form else PLAIN[data["kind"]])
        form, sexes = data["form"], data["sexes"]
        return cls(**{**data, "form": form and CodeForm(**form), "sexes": sexes and Sexes(**sexes)})
