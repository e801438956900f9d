import pytest

from muse_app.evaluation.privacy import nearer_to_training


def test_copies_are_nearer_to_training_and_fresh_rows_are_not(people):
    training, held_out = people(1000, 0), people(1000, 1)
    assert nearer_to_training(training, training, held_out) > 0.94
    assert nearer_to_training(people(2000, 2), training, held_out) == pytest.approx(0.5, abs=0.05)


def test_a_larger_training_table_is_no_advantage(people):
    assert nearer_to_training(people(2000, 2), people(5000, 0), people(500, 1)) == pytest.approx(0.5, abs=0.06)


def test_ties_count_half(people):
    training, held_out, synthetic = (people(200, seed)[["band"]] for seed in range(3))
    assert nearer_to_training(synthetic, training, held_out) == 0.5
