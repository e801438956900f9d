"""Draw codes of one form, and keep a column's values from repeating."""

from __future__ import annotations

import dataclasses
import itertools
import re

import numpy as np
import pandas as pd
import pyarrow as pa

from muse_app.generators.invented.birth_numbers import fitted
from muse_app.generators.invented.check_digits import set_checks
from muse_app.generators.invented.code_forms import CodeForm, in_layout
from muse_app.generators.invented.code_shapes import draw_signs, lengthened, spell
from muse_app.generators.schema.national_ids import SCHEMES, validator

# Beyond this share of a form's codes, too many draws would be ones that are taken.
FULLEST = 0.7
_MOST_TRIES_A_NUMBER, _FITTINGS = 5_000, 6
# Little is left of a number that is fitted to its holder, so one serves several.
_MOST_MODELS = 1_000


class CodeSupply:
    def __init__(self, form: CodeForm, rng: np.random.Generator) -> None:
        self._form, self._rng, self._used = form, rng, 0

    def reserve(self, n: int) -> None:
        """Make room for `n` more different codes."""
        self._used += n
        while self._used > FULLEST * self._form.size(self._form.reserved or self._form.starts):
            if self._form.check in SCHEMES:
                return
            self.widen()

    def widen(self) -> None:
        """Leave the reserved range, then the real beginnings, and at last the real length."""
        form = self._form
        if form.reserved:
            self._form = dataclasses.replace(form, reserved=[])
        elif form.starts:
            self._form = dataclasses.replace(form, starts=[])
        else:
            self._form = CodeForm(lengthened(form.shape), check="" if form.check in SCHEMES else form.check)

    def draw(self, n: int) -> pa.Array:
        """Independent draws, which may repeat."""
        form = self._form
        if form.check in SCHEMES:
            return self._national_ids(n)
        signs = draw_signs(form.shape, form.reserved or form.starts, n, self._rng)
        if form.check:
            set_checks(signs, form.check)
        return spell(signs)

    def draw_for(self, scheme: str, births: np.ndarray, sexes: np.ndarray) -> pa.Array:
        """National ids that fit their holders. Where the scheme has none for a date, any valid one stands."""
        models = self.draw(min(len(births), _MOST_MODELS))
        texts, waiting = models.take(np.arange(len(births)) % _MOST_MODELS).to_pylist(), list(range(len(births)))
        for _ in range(_FITTINGS):
            lucks = self._rng.integers(25, size=len(waiting)).tolist()
            rows = zip(waiting, births[waiting].tolist(), sexes[waiting].tolist(), lucks, strict=True)
            found = {row: fitted(texts[row], scheme, *holder) for row, *holder in rows}
            texts = [found.get(row) or text for row, text in enumerate(texts)]
            waiting = [row for row in waiting if not found[row]]
        return pa.array(texts, pa.large_string())

    def _national_ids(self, n: int) -> pa.Array:
        """The valid ones among Faker's numbers, or among codes in the shape. These are made one at a time."""
        is_valid, shape = validator(self._form.check), self._form.shape
        found: list[str] = []
        for tried in itertools.count(0, size := max(n, 200)):
            if len(found) >= n:
                break
            if SCHEMES[self._form.check] and (found or not tried):
                found += filter(is_valid, self._faked(size))
            else:
                codes = spell(draw_signs(shape, [], size, self._rng)).to_pylist()
                found += filter(is_valid, codes) if tried < _MOST_TRIES_A_NUMBER * (len(found) + 10) else codes
        return pa.array(found[:n], pa.large_string())

    def _faked(self, n: int) -> list[str]:
        from faker import Faker

        locale, method = SCHEMES[self._form.check].split(".")
        faker = Faker(locale, use_weighting=False)
        faker.seed_instance(int(self._rng.integers(2**63)))
        make, example = getattr(faker, method), "".join(alphabet[0] for alphabet in self._form.shape)
        numbers = (re.sub(r"\W", "", make()) for _ in range(n))
        return [in_layout(number, example) for number in numbers if len(number) == sum(map(str.isalnum, example))]


class Taken:
    """The values that a column has given, as sorted digests."""

    def __init__(self) -> None:
        self._digests = np.empty(0, dtype=np.uint64)

    def claim(self, texts: np.ndarray) -> np.ndarray:
        """A mask of the texts that are new. From now on they are taken."""
        digests, firsts = np.unique(pd.util.hash_array(texts, categorize=False), return_index=True)
        places = np.searchsorted(self._digests, digests)
        new = places == np.searchsorted(self._digests, digests, side="right")
        self._digests = np.insert(self._digests, places[new], digests[new])
        mask = np.zeros(len(texts), dtype=bool)
        mask[firsts[new]] = True
        return mask
