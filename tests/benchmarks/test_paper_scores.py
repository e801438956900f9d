"""The paper's score and its two tests: they find its marks, and fail where docs/paper.md says that they do."""

import numpy as np
import pytest

from benchmarks.common import key
from benchmarks.paper.measuring import PAPER_Z, Trial, detectability, paper_candidates, verdict
from benchmarks.paper.scores import Score, closed_form_z, monte_carlo_z
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.schemes import Scheme


def score(profile, name, number=0, **options):
    return Score(Mark(profile, key(number), Scheme(name)), **options)


def test_equation_6_gives_the_numbers_that_the_paper_uses():
    assert [paper_candidates(rows) for rows in (100, 500, 32_561)] == [3, 2, 2]


def test_the_closed_form_counts_rows_for_jv_and_cells_for_pc():
    assert closed_form_z(np.repeat([1.0, 0.0], [75, 25]), 1) == pytest.approx(5)
    assert closed_form_z(np.full(100, 0.75), 4) == pytest.approx(10)


def test_monte_carlo_is_standard_normal_for_rows_like_the_reference():
    rng = np.random.default_rng(0)
    z_scores = [monte_carlo_z(rng.random(200) < 0.7, rng.random(200) < 0.7) for _ in range(2_000)]
    assert (np.mean(z_scores), np.std(z_scores)) == pytest.approx((0, 1), abs=0.06)


@pytest.mark.parametrize(
    ("name", "options", "width"),
    [("jv", {}, 1), ("pc", {}, 8), ("jv", {"uniform": True}, 1), ("pc", {"columns": 3}, 3)],
)
def test_each_score_finds_its_own_mark(toy, toy_profile, name, options, width):
    ours = score(toy_profile, name, **options)
    table, reference = ours.generate(toy, 300, 3), ours.of_frame(toy.sample(3_000))
    assert ours.tokens(toy_profile.read(table)).width == width
    assert monte_carlo_z(ours.of_frame(table), reference) > 8
    assert monte_carlo_z(ours.of_frame(toy.sample(300)), reference) < PAPER_Z


def test_both_of_the_papers_tests_accuse_an_unmarked_slice_and_the_app_does_not(toy, toy_profile):
    reference = toy.sample(5_000)
    north = toy.sample(4_000).query("region == 'North' and member == 'TRUE'")
    flagged = []
    for number in range(30):
        ours = score(toy_profile, "pc", number)
        rows = ours.of_frame(north)
        z_scores = closed_form_z(rows, 8), monte_carlo_z(rows, ours.of_frame(reference))
        flagged.append([*(z >= PAPER_Z for z in z_scores), verdict(ours.mark, north)[1]])
    closed_form, monte_carlo, app = np.sum(flagged, axis=0)
    assert min(closed_form, monte_carlo) >= 5
    assert app == 0


def test_detectability_is_auc_then_the_two_shares():
    assert detectability([Trial.at_paper_rate(5, 0, False), Trial.at_paper_rate(1, 2, False)]) == "0.75 / 0.50 / 0.00"
