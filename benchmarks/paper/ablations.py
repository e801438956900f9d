"""Table 3, on Adult: the generator, the score's distribution, masking and the number of columns."""

from dataclasses import dataclass

import numpy as np

from benchmarks.common import key, print_table
from benchmarks.data import Bench, Case
from benchmarks.paper.measuring import KINDS, REFERENCE_ROWS, Fidelity, estimate, paper_candidates
from benchmarks.paper.scores import Score, closed_form_z, monte_carlo_z
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.schemes import Scheme

ROWS = 100
_METRICS = ("Marginal", "Corr", "C2ST")


@dataclass(frozen=True)
class _Variant:
    scheme: Scheme
    uniform: bool = False
    columns: int | None = None


_VARIANTS = {
    "JV": _Variant(Scheme("jv")),
    "JV, uniform": _Variant(Scheme("jv"), uniform=True),
    "JV, masked": _Variant(Scheme("jv", masked=True)),
    "PC": _Variant(Scheme("pc")),
    "PC, uniform": _Variant(Scheme("pc"), uniform=True),
    "PC, masked": _Variant(Scheme("pc", masked=True)),
    "PC, 3 columns": _Variant(Scheme("pc"), columns=3),
    "PC, 7 columns": _Variant(Scheme("pc"), columns=7),
}


def run(bench: Bench) -> None:
    keys, slow_keys = bench.trials(10), bench.trials(2)
    cases = {kind: Case(bench, "adult", kind) for kind in KINDS}
    print_table(
        f"Table 3, m = {paper_candidates(ROWS)}. z on {ROWS} rows, with its standard deviation over {keys} keys; "
        f"fidelity at the training size, with its standard error (C2ST: {slow_keys} keys).",
        ("generator", "mark", "z, closed form", "z, Monte Carlo", *_METRICS),
        (
            (kind, title, *_measure(case, _VARIANTS.get(title), keys, slow_keys))
            for kind, case in cases.items()
            for title in ("none", *(_VARIANTS if kind == "fast" else ["JV"]))
        ),
    )


def _measure(case: Case, variant: _Variant | None, keys: int, slow_keys: int) -> tuple[str, ...]:
    fidelity, size, candidates, z_scores = Fidelity(case, slow_keys), len(case.training), paper_candidates(ROWS), []
    for number in range(keys):
        if variant is None:
            fidelity.add(case.typed(case.rows(number).sample(size)))
            continue
        score = Score(Mark(case.profile, key(number), variant.scheme), variant.uniform, variant.columns)
        fidelity.add(case.typed(score.generate(case.rows(number), size, candidates)))
        generator = case.rows(number)
        tokens = score.tokens(case.profile.read(score.generate(generator, ROWS, candidates)))
        scores, reference = score.of_tokens(tokens), score.of_frame(generator.sample(REFERENCE_ROWS))
        z_scores.append((closed_form_z(scores, tokens.width), monte_carlo_z(scores, reference)))
    spreads = [f"{np.mean(z):.1f} ({np.std(z, ddof=1):.1f})" for z in np.transpose(z_scores)] or ["", ""]
    return *spreads, *(estimate(fidelity.figures[name]) for name in _METRICS)
