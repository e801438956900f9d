"""Table 1's marks that are read by inverting a diffusion, beside ours, all on our TabSyn and read from a CSV file."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.common import key, print_table
from benchmarks.data import Bench, Case, PoolRows
from benchmarks.paper import measuring
from benchmarks.paper.baselines.inversion import Diffusion, to_latents, to_noise
from benchmarks.paper.baselines.noise_marks import GaussianShading, NoiseMark, TabWak, TreeRing
from benchmarks.paper.measuring import REFERENCE_ROWS, SIZES, Fidelity, Trial, detectability, estimate, pieces
from muse_app.generators.networks.tabsyn import network
from muse_app.generators.networks.tabsyn.training import SMALL
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.schemes import Scheme

MARKS: dict[str, Callable[[bytes, tuple[int, int]], NoiseMark]] = {
    "Tree-Ring": lambda secret, blocks: TreeRing(secret, sum(blocks)),
    "Gaussian Shading": lambda secret, blocks: GaussianShading(secret, sum(blocks)),
    "TabWak": TabWak,
    "TabWak*": lambda secret, blocks: TabWak(secret, blocks, quantiles=4),
}
_OURS = {"JV": Scheme("jv"), "PC": Scheme("pc"), "default": Scheme()}
_PRESET = replace(SMALL, width=192, denoiser=replace(SMALL.denoiser, steps=3_000))
_POOL_ROWS, _TABLES_PER_KEY, _NULL_TABLES = 20_000, 5, 200
_FIDELITY_ROWS = _TABLES_PER_KEY * max(SIZES)
_METRICS = ("Marginal", "Corr", "shared", "C2ST")
_Trials = defaultdict[int | None, list[Trial]]
"""By the rows of a table. None is for those that are read from their latents."""


def run(bench: Bench) -> None:
    keys = bench.trials(4)
    cases = (small_tabsyn(bench, case.name) for case in measuring.mixed_cases(bench))
    print_table(
        f"Table 1 on our TabSyn. Fidelity of {_FIDELITY_ROWS:,} rows, mean of {keys} keys. Detection is AUC / passing "
        f"the mark's own test / found by the app, at 0.1%, in {keys * _TABLES_PER_KEY} tables.",
        (
            *("table", "mark", "Marginal", "Corr", "Corr, shared bins", "C2ST"),
            *(f"{rows} rows" for rows in SIZES),
            f"{SIZES[0]} rows, from the latents",
        ),
        ((case.name, *row) for case in cases for row in _Comparison(case, bench, keys).rows()),
    )


def small_tabsyn(bench: Bench, name: str) -> Case:
    """Trained with a lighter denoiser than the CPU preset's, and kept in a folder of its own."""
    (work := bench.work / "small-tabsyn").mkdir(exist_ok=True)
    case = Case(replace(bench, work=work), name, "tabsyn")
    with patch.object(network, "SMALL", _PRESET):
        assert case.model_path.exists()
    return case


class _Comparison:
    def __init__(self, case: Case, bench: Bench, keys: int) -> None:
        self._case, self._keys, self._rng = case, keys, np.random.default_rng(1)
        self._diffusion = diffusion = Diffusion(case.model, _POOL_ROWS, bench.work)
        self._plain_from_file = diffusion.noise_of(diffusion.unmarked.iloc[:REFERENCE_ROWS])
        self._plain_from_latents = to_noise(diffusion.denoiser, diffusion.latents[:REFERENCE_ROWS])

    def rows(self) -> Iterator[tuple[str, ...]]:
        yield "none", *self._figures(lambda number, trials: self._pool(number).sample(_FIDELITY_ROWS))
        for title in MARKS:
            yield title, *self._figures(partial(self._shaped, title))
        for title, scheme in _OURS.items():
            yield title, *self._figures(partial(self._selected, scheme))

    def _figures(self, make: Callable[[int, _Trials], pd.DataFrame]) -> list[str]:
        """`make` gives one key's table, and adds its trials."""
        fidelity, trials = Fidelity(self._case, self._keys), _Trials(list)
        for number in range(self._keys):
            fidelity.add(self._case.typed(make(number, trials)))
        detection = (detectability(trials[size]) for size in (*SIZES, None))
        return [*(estimate(fidelity.figures[name]) for name in _METRICS), *detection]

    def _shaped(self, title: str, number: int, trials: _Trials) -> pd.DataFrame:
        diffusion = self._diffusion
        mark = MARKS[title](key(number), diffusion.blocks)
        for rows in SIZES:
            noise = np.vstack([mark.noise(rows, self._rng) for _ in range(_TABLES_PER_KEY)])
            table = diffusion.written(latents := to_latents(diffusion.denoiser, noise))
            trials[rows] += self._tested(mark, diffusion.noise_of(table), self._plain_from_file)
            if rows == SIZES[0]:
                trials[None] += self._tested(mark, to_noise(diffusion.denoiser, latents), self._plain_from_latents)
        return table

    def _tested(self, mark: NoiseMark, recovered: np.ndarray, plain: np.ndarray) -> list[Trial]:
        """The null is empirical, as the authors' is: the scores of unmarked tables of the same size."""
        rows = len(recovered) // _TABLES_PER_KEY
        tables = (self._rng.choice(plain, rows, replace=False) for _ in range(_NULL_TABLES + _TABLES_PER_KEY))
        null, controls = np.split(np.array([mark.score(table) for table in tables]), [_NULL_TABLES])
        scores = [mark.score(recovered[span]) for span in pieces(rows, _TABLES_PER_KEY)]
        return [Trial.at_paper_rate(*pair) for pair in (np.c_[scores, controls] - null.mean()) / null.std(ddof=1)]

    def _selected(self, scheme: Scheme, number: int, trials: _Trials) -> pd.DataFrame:
        mark = Mark(self._case.profile, key(number), scheme)
        for sizes in [SIZES] if scheme.name == "rare" else [(rows,) for rows in SIZES]:
            pool, candidates = self._pool(number), measuring.paper_candidates(sizes[0])
            table = measuring.generate(self._case, pool, mark, max(sizes) * _TABLES_PER_KEY, candidates)
            table = self._diffusion.through_a_file(table)
            for rows in sizes:
                trials[rows] += measuring.trials(mark, table, pool, rows, _TABLES_PER_KEY)
        return table

    def _pool(self, number: int) -> PoolRows:
        return PoolRows(self._diffusion.unmarked, number)
